# A job is one experiment, also if its ranks could not all move into it.
# shellcheck disable=SC2154 # bats sets stderr
load safety

setup_file() {
    build_steps
    gcc -D_GNU_SOURCE -shared -fPIC "$PROGRAMS/refuses.c" -o "$BATS_FILE_TMPDIR/refuses.so" -ldl
    PATH=$BATS_FILE_TMPDIR:$PATH
}

# refused REFUSALS
refused() {
    touch stop
    REFUSALS=$1 INSTR_DIR=run run -0 timeout 60 mpirun -n 2 env \
        ASAN_OPTIONS="$ASAN_OPTIONS:verify_asan_link_order=0" LD_PRELOAD="$BATS_FILE_TMPDIR/refuses.so" steps run
}

is_whole() {
    equals "$(experiments)" "$1"
    analyse "$1"
    keeps_all_but "$1" 0
    refute grep -qi partial "$1/findings.txt"
    [ ! -e "$1/processes" ]
}

@test "a rename that fails for a moment is tried again" {
    refused 3
    refute contains "$output" "cannot move"
    is_whole run
}

@test "a rank that never could move in is joined by the sealer" {
    refused 1000
    contains "$output" "rank 1 cannot move its files"
    is_whole run
}

@test "one that recorded on a disk of its own is joined later, from either end" {
    touch stop
    mkdir near far
    REFUSALS=1000 run -0 timeout 60 mpirun -n 1 env INSTR_DIR=near/run steps run : -n 1 env INSTR_DIR=far/run \
        ASAN_OPTIONS="$ASAN_OPTIONS:verify_asan_link_order=0" LD_PRELOAD="$BATS_FILE_TMPDIR/refuses.so" steps run
    contains "$output" "1 of 2 processes recorded nothing"
    run -0 pattern-analyzer near/run
    contains "$output" "partial"

    mkdir both
    cp -a near/run far/run.running.* steps.? both
    cp steps.? near
    instr recover far/run.running.*
    (cd near && is_whole run)
    cd both
    instr recover run
    is_whole run
}

@test "a job that fails in MPI_Init is one failed run" {
    local ranks
    for ranks in 1 3; do
        mkdir $ranks
        cd $ranks
        OMPI_MCA_pml=nonesuch run ! timeout 60 mpirun -n $ranks steps run
        run -0 pattern-analyzer instr-steps-1
        contains "$(flat "$output")" "in MPI_Init"
        refute contains "$output" healthy
        equals "$(experiments)" instr-steps-1
        equals "$(otf2-print -G instr-steps-1/trace.otf2 | grep -c '^LOCATION_GROUP ')" $ranks
        cd ..
    done
}

@test "ranks that a launcher without a name for the job ends before MPI_Init are one run" {
    local rank
    for rank in 0 1 2; do
        PMI_RANK=$rank PMI_SIZE=3 INSTR_DIR=run run -143 subject die term
    done
    instr recover run
    equals "$(experiments)" run
    inspect run
    equals "$(visits 'main;doomed')" 3
}
