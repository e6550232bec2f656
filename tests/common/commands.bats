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

@test "a result that is replaced keeps its permissions, and a log that is appended to its start" {
    cd "$BATS_TEST_TMPDIR"
    "$GENERATE" mixed run -c 2
    pattern-analyzer run
    chmod 600 run/analysis.cubex
    pattern-analyzer run
    equals "$(stat -c %a run/analysis.cubex)" 600

    echo earlier >log
    instr dump run --csv -o /dev/stdout >>log
    equals "$(head -n 2 log)" $'earlier\nmetric,callpath,rank,thread,value'
}
