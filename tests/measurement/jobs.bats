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

# report DIR: the analyzer's findings, on one line.
report() {
    tr -s ' \n' ' ' <"$1/findings.txt"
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

@test "two jobs that start at once in one directory each get all their ranks" {
    job 3>&- &
    job
    wait $!
    equals "$(echo instr-*)" "instr-job-1 instr-job-2"
    local run
    for run in instr-*; do
        analyse "$run"
        equals "$(total "$run/values.csv" bytes_sent MPI_Sendrecv)" 5120
    done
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
    contains "$(report abort)" "1. Rank 1 ended first: it aborted the job with code 3"
    contains "$(report segv)" "1. Rank 1 ended first: it died of signal 11"
    contains "$(report segv)" "ended by signal 11 on rank 1."
    contains "$(report exit)" "1. Rank 1 ended first: it exited with status 4 without calling MPI_Finalize"
    contains "$(report exit)" "MPI_Finalize, in end_badly()"
}

@test "a rank that fails inside an MPI call leads the report" {
    INSTR_DIR=run run ! job error
    instr recover run
    analyse run
    contains "$(report run)" "1. Rank 1 ended first: it failed inside an MPI call"
    contains "$(report run)" "MPI_Send in end_badly()"
}

@test "a rank that gets SIGKILL is given no work after its last event" {
    INSTR_DIR=run INSTR_BUFFER=mapped run ! job kill
    instr recover run
    analyse run
    contains "$(report run)" "1. Rank 1 was killed at an unknown time"
    equals "$(total run/values.csv visits 'end_badly$' 1 0)" 1
    equals "$(total_or_zero run/values.csv time 'end_badly$' 1 0)" 0
}

@test "the readers of an aborted profile name the step that completes it" {
    INSTR_DIR=run INSTR_MODE=profile run -3 job abort
    local reader
    for reader in "instr report" "instr dump" cube-viewer; do
        # shellcheck disable=SC2086 # a command and its subcommand
        run -1 $reader run
        contains "$output" "first run: instr recover run"
    done
    instr recover run
    instr report run
}

@test "ranks that stop recording still take part, and the job says so once" {
    INSTR_MAX_SIZE=20k run -0 job
    equals "$(grep -c 'recording has stopped' <<<"$output")" 1
    valid_trace instr-job-1
    touch file
    INSTR_DIR=file/run run -0 job
    equals "$(grep -c 'instr:' <<<"$output")" 1
}
