# The efficiencies and findings of profile mode.
load ../helpers
load ../mpi/mpi

@test "a profile has efficiencies, and names the wait and the cause that its totals show" {
    use_any
    need_plugin
    INSTR_MPICC=$MPICC instr-cc --instr-functions=all -O1 -g "$BATS_TEST_DIRNAME/stepper.c" -o stepper
    rm -rf run
    INSTR_MODE=profile INSTR_DIR=run launch 2 ./stepper 200
    tar -xOf run/profile.cubex instr.findings.json >findings.json
    timing_near "$(jq '.efficiencies[] | select(.name == "load_balance").value' findings.json)" 0.76
    equals "$(jq -r '.findings[0] | [.callpath, .ranks[], .cause.function, .cause.ranks[]] | join(" ")' findings.json)" \
        "main;MPI_Allreduce 1 solve 0"
    run -0 instr report run
    contains "$output" "At least"
    contains "$output" "Load balance"
    refute contains "$output" healthy
}
