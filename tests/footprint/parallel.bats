# Memory runs with threads and ranks.
load footprint

setup_file() {
    has_plugin clang || return 0
    cd "$BATS_FILE_TMPDIR" || return
    instr-cc --instr-memory -O2 -fopenmp "$PROGRAMS/threads.c" -o threads || return 0
    measure full ./threads
    INSTR_MEMORY=footprint measure first ./threads
}

need_openmp() {
    [ -e threads ] || skip "Clang has no OpenMP runtime here"
}

@test "a team's threads count towards the function that forked them" {
    need_openmp
    equals "$(cat full.out)" "12000 3 4"
    local run
    for run in full first; do
        equals "$(bytes $run independent_triad)" "96000 48000 144000 96000 48000"
        equals "$(of $run independent_triad '.calls, .total.accesses, .total.flops')" "1 18000 12000"
        equals "$(bytes $run independent_chunks)" "48000 48000 96000 48000 48000"
        equals "$(bytes $run independent_dynamic)" "48000 48000 96000 48000 48000"
        equals "$(of $run reduction_dot '.total.in, .total.out')" "96000 0"
    done
    equals "$(of full "$(of full independent_triad .main_loop)" \
        '.in_team, .calls, .iterations, .whole.in')" "true 3 6000 96000"
}

@test "input that a loop's threads share comes in once for each fork" {
    need_openmp
    equals "$(of full "$(of full shared_input .main_loop)" '.total.in, .largest.in, .total.out')" \
        "1600 800 96000"
}

@test "what a thread reads from another, after a barrier, does not come in" {
    need_openmp
    equals "$(bytes full phases)" "96000 96000 144000 48000 96000"
}

@test "tasks count, although they may run after a thread's share has ended" {
    need_openmp
    between "$(of full tasks .total.written)" 48000 50000
    equals "$(of full tasks .total.flops)" 6000
}

@test "schedules are no dependence, and one between threads is found" {
    need_openmp
    judged full 5
}

@test "POSIX threads count towards their own functions" {
    need_openmp
    equals "$(of full share '.calls, .in_team, .total.in, .whole.in')" "3 false 96000 64000"
}

@test "ranks are added up, and one that leaves no figures is reported" {
    need_library libinstr-mpi-openmpi.so
    instr-cc --instr-memory -O2 "$PROGRAMS/ranks.c" -o ranks
    measure job mpirun -n 3 ./ranks
    equals "$(ls job)" memory.jsonl
    equals "$(of job fill '.processes, .total.out, .whole.out, .largest.out')" "3 6000 6000 3000"
    measure partial mpirun -n 3 ./ranks leave
    equals "$(of partial fill '.processes, .total.out')" "2 4000"
    contains "$(instr offload memory partial)" "1 of them left no footprints"
}

@test "Fortran works with Flang" {
    need_flang
    instr-fc --instr-compiler=flang --instr-memory -O2 -mllvm -inline-threshold=-9999 -fopenmp \
        "$PROGRAMS/sweeps.f90" -o sweeps
    measure fortran ./sweeps
    equals "$(cat fortran.out)" " 7.0"
    judged fortran 2
    equals "$(of fortran independent_triad '.total.out, .total.flops')" "8000 2000"
}
