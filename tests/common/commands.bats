load ../helpers

@test "a misspelt command or option gets the nearest name and status 2" {
    run -2 instr varaibles
    contains "$output" "did you mean 'variables'?"
    run -2 instr variables --hlep
    contains "$output" "did you mean '--help'?"
}

@test "a misspelt variable or value is reported" {
    INSTR_THROTLE=off INSTR_MODE=tracing run -0 instr variables
    contains "$output" "INSTR_THROTLE is ignored; did you mean 'INSTR_THROTTLE'?"
    contains "$output" "INSTR_MODE takes trace|profile|off, not 'tracing'; using trace"
}
