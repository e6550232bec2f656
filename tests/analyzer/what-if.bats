# Each prediction against a run of the fixed program.
load ../helpers
load analyzer

MPIRUN=${OPENMPI_MPIRUN:-$MPICH_MPIRUN}

# predicts EXAMPLE RANKS CHANGE. The start of MPI varies from run to run, so it is left out.
predicts() {
    [ -n "$MPIRUN" ] || skip "this build has no MPI"
    instr-cc -O2 -fopenmp "$EXAMPLES/what-if/$1.c" -o app
    INSTR_DIR=flawed timeout 120 "$MPIRUN" -n "$2" ./app </dev/null
    INSTR_DIR=fixed timeout 120 "$MPIRUN" -n "$2" ./app fixed </dev/null
    look fixed
    real=$(found .summary.work_time)
    look flawed --what-if "$3"
    echo "measured $(found .summary.work_time), predicted $(found '.predictions[0].work_time'), fixed $real"
    timing_near "$(found '.predictions[0].work_time')" "$real"
}

# recommends CHANGE: the first finding names it without being asked.
recommends() {
    equals "$(found '.findings[0].gain.what_if')" "$1"
    equals "$(found '.findings[0].gain.seconds')" "$(found '.predictions[0].seconds')"
}

@test "balancing uneven ranks" {
    predicts uneven-ranks 4 balance=compute
    recommends balance=compute
}

@test "balancing a front that moves from rank to rank" {
    predicts moving-front 3 balance=refine
    recommends balance=refine
}

@test "speeding up a stage until another sets the pace" {
    predicts slow-stage 3 speedup=filter:4
}

@test "balancing a loop over threads" {
    predicts triangular-loop 1 balance=row
    recommends balance=row
}

@test "running serial code on the idle threads" {
    predicts serial-setup 2 parallelize=assemble
    recommends parallelize=assemble
}

@test "an instant network" {
    predicts needless-data 2 network=ideal
}
