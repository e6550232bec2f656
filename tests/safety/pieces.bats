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
        rm -rf instr-steps-1
        OMPI_MCA_pml=nonesuch run ! timeout 60 mpirun -n $ranks steps run
        run -0 pattern-analyzer instr-steps-1
        contains "$(flat "$output")" "in MPI_Init"
        refute contains "$output" healthy
        equals "$(experiments)" instr-steps-1
        equals "$(otf2-print -G instr-steps-1/trace.otf2 | grep -c '^LOCATION_GROUP ')" $ranks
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

@test "the clocks of seven hosts are brought together" {
    unshare -c --time true 2>/dev/null || skip "a clock cannot be shifted here"
    touch stop
    # shellcheck disable=SC2016
    INSTR_CLOCK=monotonic INSTR_DIR=run OMPI_MCA_btl=self,tcp OMPI_MCA_btl_tcp_if_include=lo timeout 60 mpirun -n 7 \
        sh -c 'exec unshare -c --time --monotonic $((OMPI_COMM_WORLD_RANK * 1000)) --fork steps run'
    equals "$(otf2-print -C run/trace.otf2 | awk '/^CLOCK_OFFSET/ { gsub(/,/, ""); printf "%.0f\n", 1 - $6 / 1e9 }' | uniq | xargs)" \
        "1 1001 2001 3001 4001 5001 6001"
}

@test "a clock that runs at another rate is corrected in a killed run too" {
    INSTR_INFO=on subject leaves 1 2>&1 | grep -q 'cycle counter' || skip "this machine has only one clock"
    INSTR_DIR=run timeout 60 mpirun -n 1 steps hang : -n 1 env INSTR_CLOCK=monotonic steps hang 3>&- &
    await ready
    xargs kill -KILL < <(cat pid.*)
    wait $! || true
    instr recover run
    analyse run
    near "$(total run/values.csv time 'main;step' 1)" "$(total run/values.csv time 'main;step' 0)" 15
}
