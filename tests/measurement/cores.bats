# Processor time, the wait for a core and affinity, as the kernel gives them.
load ../helpers
load ../analyzer/analyzer

setup_file() {
    [ "$(cut -d' ' -f3 /proc/self/schedstat)" -gt 0 ] || skip "this kernel keeps no schedstat"
    CORE=$(taskset -cp $$ | sed 's/.*[ ,-]//')
    export CORE APP=$BATS_FILE_TMPDIR/app INSTR_DIR=run OMP_NUM_THREADS=2
    instr-cc -O2 -fopenmp "$BATS_TEST_DIRNAME/cores.c" -o "$APP"
}

# On one core, the thread that ends last has waited for all of the other's 200 ms.
took_turns() {
    between "$(ms processor_time '' 0 0)" 200 260
    between "$(ms processor_time '' 0 1)" 199 260
    between "$(ms core_wait)" 190 100000
    equals "$(member cores '[.processes[].threads[].affinity]')" "[\"$CORE\",\"$CORE\"]"
}

# hiding SETUP: runs the program after a change to its own view of the mounts.
hiding() {
    unshare -rm true || skip "cannot have mounts of our own"
    unshare -rm sh -ec "$1; exec \"\$APP\""
    look run
}

@test "threads that OpenMP pins to one core are found, though the worker is parked at the end" {
    OMP_PLACES="{$CORE},{$CORE}" "$APP"
    valid_trace run
    look run
    took_turns
    equals "$(found '.findings[0].metric')" core_wait
    [ "$(getconf _NPROCESSORS_ONLN)" = 1 ] || contains "$(found '.findings[0].advice')" OMP_PLACES=cores
}

@test "a profile has the same figures, and a warning" {
    INSTR_MODE=profile taskset -c "$CORE" "$APP"
    cp run/profile.cubex result.cubex
    instr dump result.cubex --csv >values.csv
    took_turns
    contains "$(member findings '.notes[].text')" "Threads waited for a core"
}

@test "a run that a signal ends keeps them" {
    run taskset -c "$CORE" "$APP" killed
    equals "$status" 143
    look run
    took_turns
}

@test "threads that end early add up in the location that they share" {
    "$APP" threads
    look run
    between "$(ms processor_time '' 0 1)" 149 190
    between "$(ms processor_time '' 0 0)" 0 40
}

@test "under instr run, the time before MPI_Init and after MPI_Finalize is left out" {
    need_command mpicc.openmpi
    mpicc.openmpi -O2 -fopenmp -DWITH_MPI "$BATS_TEST_DIRNAME/cores.c" -o plain
    mpirun.openmpi -n 1 taskset -c "$CORE" instr run ./plain
    look run
    between "$(ms processor_time '' 0 0)" 200 260
    between "$(member cores '.processes[0].processor_time')" 0.4 0.49
    equals "$(member cores '.processes[0].launcher')" openmpi
    contains "$(found '.findings[0].cause.text')" "2 threads of rank 0"
}

@test "without schedstat the wait is absent, not zero" {
    hiding 'mount -t tmpfs none /proc/$$/task'
    between "$(ms processor_time '' 0 0)" 200 260
    refute grep -q ^core_wait values.csv
    equals "$(member cores '[.processes[].threads[] | has("core_wait")]')" '[false,false]'
}

@test "the lowest quota of the control group and its parents is kept" {
    # shellcheck disable=SC2016 # for the inner shell
    hiding 'taskset -cp $CORE $$; mount -t tmpfs none /sys/fs/cgroup; mkdir -p /sys/fs/cgroup/a/b
        printf "1:cpu:/\n0::/a/b\n" >groups; mount --bind groups /proc/$$/cgroup
        echo max 100000 >/sys/fs/cgroup/a/b/cpu.max; echo 50000 100000 >/sys/fs/cgroup/a/cpu.max
        echo 400000 100000 >/sys/fs/cgroup/cpu.max'
    equals "$(member cores '.processes[0].quota')" 0.5
}
