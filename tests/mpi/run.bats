# instr run: programs that were not rebuilt.
load ../helpers
load mpi

serial_setup() {
    cd "$BATS_TEST_TMPDIR" || return
    cat >team.c <<'END'
#include <stdio.h>
int main(void)
{
    int threads = 0;
#pragma omp parallel num_threads(2) reduction(+ : threads)
    threads++;
#ifdef NEEDS_MORE
#pragma acc wait
#endif
    printf("%d threads\n", threads);
}
END
}

@test "MPI calls lie under their callers, even where two paths share a call site" {
    use_any
    build scenes
    measure paths 2 ./scenes paths
    analyse paths
    equals "$(total paths/values.csv visits 'main;two_paths;from_left;meet;MPI_Barrier$' 1)" 3
    equals "$(total paths/values.csv visits 'main;two_paths;from_right;meet;MPI_Barrier$' 1)" 4
    otf2-print -G paths/trace.otf2 |
        grep -q "^REGION .*\"meet\".*scenes.c.*Begin: $(line_of "$PROGRAMS/scenes.c" 'CASE meet'),"
}

@test "--callers limits them" {
    use_any
    build scenes
    launch 2 instr run --callers=1 -o shallow -- ./scenes paths
    analyse shallow
    equals "$(total shallow/values.csv visits 'meet;MPI_Barrier$' 1)" 7
    refute grep -q from_left shallow/values.csv
}

@test "a program with probes gets no second set of callers" {
    use_any
    instr-cc --instr-mpi="$ABI" -O1 "$EXAMPLES/mpi/late-sender.c" -o probed
    measure twice 2 ./probed
    analyse twice
    equals "$(total twice/values.csv visits '(^|;)main;exchange;MPI_Recv$')" 1
    no_path twice/values.csv 'main;.*main'
}

check_script() {
    build scenes
    mkdir "with space"
    cd "with space" || return
    printf '#!/bin/sh\nls -d . >/dev/null\n../scenes ring\necho "status $?" >&2\n' >job.sh
    chmod +x job.sh
    launch 2 instr run -- ./job.sh >out 2>err
    equals "$(cat out)" "sum 1"
    equals "$(grep -c 'status 0' err)" 2
    equals "$(echo instr-*)" instr-scenes-1
    print_events instr-scenes-1
    all_received instr-scenes-1 2
}

@test "behind a shell script, the program alone is the experiment" {
    on_each_mpi check_script
}

@test "python3 with mpi4py, which loads MPI late and privately" {
    use openmpi
    /usr/bin/python3 -c 'import mpi4py' 2>/dev/null || skip "mpi4py is not installed"
    measure python 2 /usr/bin/python3 "$PROGRAMS/ring.py"
    equals "$(cat python.out)" "total 2"
    all_received python 6 # mpi4py reduces an object with two of its own
    grep -q '^MPI_SEND .*Tag: 2, Length: 800' python/events.txt
}

@test "a program built with GCC stays on libgomp unless asked" {
    serial_setup
    need_library libomp/libgomp.so.1
    gcc -g -fopenmp team.c -o team
    run instr run -o stayed -- ./team
    contains "$output" "2 threads"
    analyse stayed
    equals "$(total stayed/values.csv visits 'main;..omp parallel @team.c:[0-9]+$')" 2
    refute grep libomp stayed/findings.txt

    run instr run --libomp -o moved -- ./team
    contains "$output" "2 threads"
    analyse moved
    equals "$(total moved/values.csv visits 'main;..omp parallel @team.c:[0-9]+$')" 2
    contains "$(cat moved/findings.txt)" master
}

@test "--libomp leaves a program alone that needs more than libomp has" {
    serial_setup
    need_library libomp/libgomp.so.1
    gcc -fopenmp -fopenacc -foffload=disable -DNEEDS_MORE team.c -o team
    run instr run --libomp -- ./team
    equals "$status" 0
    contains "$output" "stays on libgomp"
    contains "$output" "libomp lacks GOACC_wait"
    contains "$output" "2 threads"
}

@test "arguments, input, exit status and the user's LD_PRELOAD pass through" {
    cd "$BATS_TEST_TMPDIR"
    # shellcheck disable=SC2016
    run env LD_PRELOAD=libm.so.6 instr run sh -c 'cat; echo "$1 ${LD_PRELOAD##*:}"; exit 5' - --help \
        <<<input
    equals "$status" 5
    equals "$output" $'input\n--help libm.so.6'
    equals "$(echo instr-*)" 'instr-*'
}

@test "a serial stand-in for MPI, and a look for MPI that is not there, work as before" {
    cd "$BATS_TEST_TMPDIR"
    echo 'int MPI_Init(void *a, void *b) { return 42; }' | cc -shared -fPIC -x c - -o libserial.so
    cat >main.c <<'END'
int MPI_Init(void *, void *);
__attribute__((weak)) int MPI_Initialized(int *);
int main(void)
{
    int flag = 0;
    if (MPI_Initialized)
        MPI_Initialized(&flag);
    return flag + MPI_Init(0, 0);
}
END
    cc main.c ./libserial.so -o main
    run instr run -- ./main
    equals "$status" 42
}

@test "what cannot be run or measured gets a message" {
    cd "$BATS_TEST_TMPDIR"
    echo 'int main(void) { return 0; }' | cc -static -x c - -o fixed
    run -1 instr run -- ./fixed
    contains "$output" "./fixed: cannot measure a program that is linked statically"
    run -1 instr run -- fixed
    contains "$output" "put ./ before it"
    run -1 instr run -- ./absent
    contains "$output" "./absent: no such program"
    run -2 instr run -- mpirun -n 2 ./fixed
    contains "$output" "the launcher comes first"
    run -2 instr run
}

@test "a program with nothing to observe is told what would work" {
    serial_setup
    echo 'int main(void) { return 0; }' >idle.c
    cc idle.c -o idle
    run -0 instr run -- ./idle
    contains "$output" "idle links neither MPI nor OpenMP"
}
