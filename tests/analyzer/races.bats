# The analyzer's threads under ThreadSanitizer.
load ../helpers
load analyzer

# from_build VARIABLE...: their words in the Makefile, one a line.
from_build() {
    MAKEFLAGS='' make -s --no-print-directory -C "$BUILDDIR" "${@/#/print-}"
}

# gather TARGET: adds its C files to `sources`, and those of our libraries that it links. Other
# libraries go to `libraries`.
gather() {
    local name=${1//[^a-z0-9]/_} word
    [[ $gathered != *" $1 "* ]] || return 0
    gathered+="$1 "
    for word in $(from_build "${name}_"{SOURCES,LDADD,LIBADD} "nodist_${name}_SOURCES"); do
        case $word in
        *.la) gather "$word" ;;
        *.c) if [ -e "$SRCDIR/$word" ]; then sources+=("$SRCDIR/$word"); else sources+=("$BUILDDIR/$word"); fi ;;
        -* | *.a | *.so) libraries+=("$word") ;;
        esac
    done
}

setup_file() {
    cd "$BATS_FILE_TMPDIR" || return
    local gathered=' ' sources=() libraries=()
    gather analyzer/pattern-analyzer
    compile_with_thread_sanitizer "$(from_build DEFS DEPENDENCY_CFLAGS | xargs)" "${sources[@]}"
    "${THREAD_SANITIZER[@]}" objects/*.o "${libraries[@]}" -o sanitized
}

# no_race TRACE [OPTION...]: and the findings are those of one thread.
no_race() {
    look "$@" -j 1
    local jobs
    for jobs in 2 5; do
        setarch -R "$BATS_FILE_TMPDIR/sanitized" "$@" -j $jobs -o result.cubex --json >threaded.json
        diff findings.json threaded.json
    done
}

@test "no race on messages, collectives and teams, with clock repair and predictions" {
    for seed in 1 2; do
        "$GENERATE" mixed run$seed -n 7 -t 3 -c 300 --seed $seed --offset 20000
        no_race run$seed --what-if balance=compute --what-if network=ideal
    done
    for metric in mpi_latesender mpi_wait_nxn omp_ibarrier_wait; do
        total values.csv $metric
    done
}

@test "no race on damaged traces" {
    for damage in lost-send lost-collective lost-leave undefined-region cut-file deadlock; do
        "$GENERATE" mixed $damage -n 5 -t 2 -c 60 --damage $damage
        no_race $damage --partial
    done
}

@test "no race in sealing a run that ended, or one that was killed" {
    "$GENERATE" mixed ended -n 24 -t 2 -c 10 --unsealed
    "$GENERATE" mixed killed -n 24 -t 2 -c 10 --unsealed --damage deadlock
    for run in ended killed; do
        setarch -R "$BATS_FILE_TMPDIR/sanitized" $run --partial
        valid_trace $run
    done
}

@test "no race on locks, tasks, polls and windows" {
    for rank in 0 1 2 3; do
        echo "$rank: 0 +main +MPI_Win_lock lock:0:x $((10 * rank + 1)) - $((10 * rank + 9))
            +MPI_Win_unlock unlock:0 - 50 polls:10:5 +MPI_Test -
            fork team:01 +omp:parallel +omp:critical acquire:0:1 80 release:0:1 -
            spawn:01:1 +omp:implicit 120 - - team-end:01 join -"
        echo "$rank.1: 50 team:01 +omp:parallel +omp:critical 81 acquire:0:2 90 release:0:2 -
            +omp:implicit switch:01:1 +omp:task 120 - complete:01:1 switch:01:0 - - team-end:01"
    done | scripted
    no_race run
    equals "$(ms omp_lock_contention_critical)" 120
    total values.csv mpi_rma_sync_lock_competition
}
