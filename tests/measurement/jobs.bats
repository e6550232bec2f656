load ../helpers

setup_file() {
    need_command mpirun
    need_library libinstr-mpi-openmpi.so
    cd "$BATS_FILE_TMPDIR" || return
    instr-cc -O2 -fopenmp "$BATS_TEST_DIRNAME/job.c" -o job
}

setup() {
    cd "$BATS_TEST_TMPDIR" || return
    ulimit -Sc 0
}

# shellcheck disable=SC2120 # it gets arguments through `run`
job() {
    timeout 100 mpirun -n 2 "$BATS_FILE_TMPDIR/job" "$@"
}

# The rows that count, from below main.
counts() {
    grep -E '^(visits|bytes_(sent|rcvd|cin|cout)),.*main;step' "$1" | sed 's/,.*main;/,/' | sort
}

@test "a profile has the call paths, visits and bytes of the analysed trace" {
    INSTR_DIR=traced job
    analyse traced
    equals "$(total traced/values.csv visits 'finalize;MPI_Finalize$')" 2
    INSTR_DIR=profiled INSTR_MODE=profile job
    instr dump profiled/profile.cubex --csv >profile.csv
    equals "$(total profile.csv visits 'main;step;!.omp parallel.*;work$' 1 1)" 20
    equals "$(total profile.csv bytes_sent MPI_Sendrecv)" 5120
    diff <(counts traced/values.csv) <(counts profile.csv)
}

@test "a job loses no event when a rank aborts, crashes or leaves" {
    local way
    for way in 3:abort 139:segv 4:exit; do
        INSTR_DIR=${way#*:} INSTR_BUFFER=memory run "-${way%:*}" job "${way#*:}"
        equals "$(grep -c 'instr recover' <<<"$output")" 1
        instr recover "${way#*:}"
        analyse "${way#*:}"
        equals "$(total "${way#*:}/values.csv" visits 'work$')" 80
        equals "$(total "${way#*:}/values.csv" visits 'MPI_Barrier$' 0)" 1
    done
}

@test "ranks that stop recording still take part, and the job says so once" {
    INSTR_MAX_SIZE=20k run -0 job
    equals "$(grep -c 'recording has stopped' <<<"$output")" 1
    valid_trace instr-job-1
    touch file
    INSTR_DIR=file/run run -0 job
    equals "$(grep -c 'instr:' <<<"$output")" 1
}
