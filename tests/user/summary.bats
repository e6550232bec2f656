#!/usr/bin/env bats
# The summary and the roofline of the conjugate-gradient example: 50 x 50 points in bands of 17, 17
# and 16 rows, and 10 iterations.
load ../helpers
load user

setup_file() {
    [ -n "$OPENMPI_MPIRUN" ] || skip "this build has no Open MPI"
    cd "$BATS_FILE_TMPDIR" || return
    instr-cc -O2 "$EXAMPLES/cg-poisson.c" -o cg -lm
    for mode in trace profile; do
        INSTR_MODE=$mode INSTR_SUMMARY=1 measure "$mode" "$OPENMPI_MPIRUN" -n 3 ./cg 50 10
        instr report "$mode" --summary --format csv >"$mode.csv"
    done
}

setup() {
    cd "$BATS_FILE_TMPDIR" || return
}

@test "both operators give the same residual" {
    read -r _ _ _ _ assembled _ matrix_free _ < <(grep '^residual' trace.out)
    near "$matrix_free" "$assembled" 1e-4 # the last digit printed
}

@test "the logged flops equal the count by hand" {
    for csv in trace.csv profile.csv; do
        for stage in Assembled Matrix-free; do
            equals "$(figure $csv $stage MatMult flops_total)" $((9 * 2500 * 10))
            equals "$(figure $csv $stage VecDot flops_total)" $((2 * 2500 * 21))
            equals "$(figure $csv $stage VecAXPY flops_total)" $((2 * 2500 * 20))
            equals "$(figure $csv $stage VecAYPX flops_total)" $((2 * 2500 * 10))
            equals "$(figure $csv $stage '' flops_total)" 480000
        done
        equals "$(figure $csv '' '' flops_total)" 960000
    done
}

@test "counts, ratios, reductions and shares are those of the three bands" {
    for csv in trace.csv profile.csv; do
        equals "$(figure $csv Assembled MatMult count_max)" 10
        equals "$(figure $csv Assembled MatMult count_ratio)" 1
        equals "$(figure $csv Assembled MatMult flops_max)" $((9 * 17 * 50 * 10))
        equals "$(figure $csv Assembled MatMult flops_ratio)" 1.0625
        equals "$(figure $csv Assembled MatMult stage_flops_share)" 0.46875
        equals "$(figure $csv Assembled MatMult run_flops_share)" 0.234375
        equals "$(figure $csv Assembled VecDot reductions)" 21
        equals "$(figure $csv Assembled Halo flops_ratio)" ""
    done
}

@test "messages leave out those to MPI_PROC_NULL" {
    for csv in trace.csv profile.csv; do
        equals "$(figure $csv Assembled Halo messages)" 40
        equals "$(figure $csv Assembled Halo mean_length)" 400
        equals "$(figure $csv Assembled Halo run_messages_share)" 0.5
    done
}

@test "times are those of the call tree, and the stages add up to the run" {
    longest=$(for rank in 0 1 2; do total trace/values.csv time 'Assembled.*;VecDot' $rank; done |
        sort -g | tail -n 1)
    near "$(figure trace.csv Assembled VecDot seconds_max)" "$longest"
    near "$(figure trace.csv Assembled VecDot flop_rate)" "$(jq -n "105000 / $longest")"
    instr report trace --summary --format json >summary.json
    near "$(jq '[.stages[].run_time_share] | add' summary.json)" 1
    equals "$(jq -c '[.version, .run.flops_total, [.stages[] | .name, (.events | length)]]' summary.json)" \
        '[1,960000,["Main Stage",0,"Assembled",5,"Matrix-free",5]]'
}

@test "INSTR_SUMMARY prints once what instr report prints later" {
    for mode in trace profile; do
        equals "$(grep -v '^residual' $mode.out)" "$(instr report $mode --summary)"
        equals "$(grep -c 'Whole run' $mode.out)" 1
    done
}

@test "the roofline bounds the stencil five times higher than the matrix" {
    instr report trace --roofline --machine "$SRCDIR/tests/machine/published.json" --format json |
        jq '[.. | objects | select(.callpath? // "" | endswith(";MatMult"))]' >points.json
    equals "$(jq length points.json)" 2
    assembled=$(jq '.[] | select(.callpath | contains("Assembled"))' points.json)
    stencil=$(jq '.[] | select(.callpath | contains("Matrix-free"))' points.json)
    near "$(jq .intensity <<<"$assembled")" 0.1125
    near "$(jq .intensity <<<"$stencil")" 0.5625
    near "$(jq -s '.[1].bound / .[0].bound' <<<"$assembled$stencil")" 5
}

@test "INSTR_LOG_TRACE names each rank" {
    INSTR_LOG_TRACE=on measure echo "$OPENMPI_MPIRUN" -n 2 ./cg 4 1
    equals "$(grep -c '^instr: rank 1 thread 0 .* s  push ' echo.err)" 2
    equals "$(grep -c '^instr: rank 0 thread 0 .* s    end MatMult$' echo.err)" 2
}

@test "--summary and --roofline exclude each other" {
    run -2 instr report trace --summary --roofline
    contains "$output" "not both"
}
