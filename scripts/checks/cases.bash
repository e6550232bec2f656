# What check-install and check-toolchains share: running cases, and the main job.
checks=$(cd "$(dirname "${BASH_SOURCE[0]}")" && pwd)

# shellcheck disable=SC2086 # one word per variable
unset LD_LIBRARY_PATH ${!INSTR_*}
export OMPI_ALLOW_RUN_AS_ROOT=1 OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1
export OMPI_MCA_rmaps_base_oversubscribe=1 PRTE_MCA_rmaps_default_mapping_policy=:oversubscribe
export OMP_WAIT_POLICY=passive
# The job stays on this machine.
export OMPI_MCA_pml=ob1 OMPI_MCA_oob_tcp_if_include=lo OMPI_MCA_btl_tcp_if_include=lo
export UCX_TLS=self,sm HYDRA_IFACE=lo

NOT_RUN=77
results=$(mktemp)
exec 3>&1

# not_run REASON: ends the present step.
not_run() {
    echo "$1"
    exit $NOT_RUN
}

need_command() {
    command -v "$1" >/dev/null || not_run "$1 is not installed"
}

# step NAME LOG COMMAND...: runs it in a shell of its own, and prints a line with the outcome. For a
# step that is made of others, that line appears only if it stops early.
step() {
    local status=0 before
    before=$(wc -l <"$results")
    # As a job, since a condition would switch `set -e` off.
    ("${@:3}") >"$2" 2>&1 </dev/null &
    wait $! || status=$?
    case $status in
    0) [ "$(wc -l <"$results")" -gt "$before" ] || echo "$1: ok" ;;
    "$NOT_RUN") echo "$1: not run: $(tail -n 1 "$2")" ;;
    *) tail -n 25 "$2" | sed 's/^/    /' >&3 && echo "$1: FAILED" ;;
    esac | tee -a "$results" >&3
}

# Prints the counts. It fails if a step did, or if none ran.
conclude() {
    awk '/: ok$/ { passed++ } /: FAILED$/ { failed++ } /: not run: / { left++ }
        END { printf "%d passed, %d failed, %d not run\n", passed, failed, left; exit failed || !passed }' \
        "$results"
}

fail() {
    echo "$*" >&2
    return 1
}

# Runs a command where instr is installed: on this machine, or with the files of `system`.
system=
there() {
    if [ -n "$system" ]; then
        HOME=/tmp "$checks/enter" "$system" "$@"
    else
        "$@"
    fi
}

# Sleeps stretch on a busy machine.
TOLERANCE=0.15

# has_finding METRIC SECONDS CAUSE
has_finding() {
    jq -e --arg metric "$1" --argjson seconds "$2" --arg cause "$3" --argjson most $TOLERANCE '
        any(.findings[]; .metric == $metric and (.seconds / $seconds - 1 | fabs) < $most and
            (.cause.function // "" | test("^(solver::)?\($cause)(\\(\\))?$")))' findings.json >/dev/null ||
        fail "no finding of $1 with $2 s and the cause $3 among:" \
            "$(jq -c '.findings[] | {metric, seconds, cause: .cause.function}' findings.json)"
}

# has_time CALL_PATH SECONDS
has_time() {
    there instr dump run --csv >values.csv
    awk -F, -v path="$1" -v planted="$2" -v most=$TOLERANCE '$1 == "time" && $2 ~ path { sum += $5 }
        END { exit (sum / planted - 1) ^ 2 > most ^ 2 }' values.csv ||
        fail "the time of $1 is not $2 s:" "$(grep '^time,' values.csv)"
}

has_planted_values() {
    case $1 in
    serial) has_time '^(main|MAIN);(solver::)?prepare' 0.8 ;;
    pthreads) has_finding pthread_lock_contention_mutex_lock 0.6 update ;;
    OpenMP) has_finding omp_ebarrier_wait 0.4 refine ;;
    bare) has_finding omp_ebarrier_wait 0.4 '.*' ;;
    MPI) has_finding mpi_latesender 0.8 prepare && has_finding omp_ebarrier_wait 0.8 refine ;;
    unmodified) has_time '^[^,]*main;exchange;MPI_Recv$' 0.8 ;;
    esac
}

# build_job LANGUAGE KIND [FLAG...]: KIND is serial, pthreads, OpenMP or MPI, which has OpenMP too.
# `bare` is OpenMP for an instr that has no probes to name the cause with.
build_job() {
    local command
    case $1 in
    C) command=(instr-cc "$checks/planted.c") ;;
    C++) command=(instr-c++ "$checks/planted.cpp") ;;
    Fortran) command=(instr-fc "$checks/planted.F90" "$checks/planted_steps.F90") ;;
    esac
    case $2 in
    pthreads) command+=(-DWITH_THREADS -pthread) ;;
    OpenMP | bare) command+=(-fopenmp) ;;
    MPI) command+=(-DWITH_MPI -fopenmp) ;;
    esac
    there "${command[@]}" -O2 "${@:3}" -o app
}

# run_job KIND: runs ./app, analyses it and makes the viewer's page. `unmodified` is MPI under
# `instr run`.
run_job() {
    local launcher=() try
    case $1 in
    MPI) launcher=(mpirun -n 2) ;;
    unmodified) launcher=(mpirun -n 2 instr run) ;;
    esac
    for try in 1 2 3; do
        rm -rf run page.html
        there env INSTR_DIR=run timeout 300 "${launcher[@]}" ./app
        there pattern-analyzer run --json >findings.json
        jq -e '.summary.partial | not' findings.json >/dev/null || fail "the trace is partial"
        ! has_planted_values "$1" || break
        [ $try -lt 3 ]
    done
    there cube-viewer run/analysis.cubex -o page.html
    grep -q '<script' page.html
}

# main_job LANGUAGE KIND [FLAG...]
main_job() {
    build_job "$@"
    run_job "$2"
}
