# The main loop, its steps and the trends of findings, on traces with exact times.
load ../helpers
load ../analyzer/analyzer

# job STEPS SET_UP SLOW [EXTRA]: two ranks solve and meet. Rank 0 first plans for SET_UP ms. SLOW is
# an expression in `step` and `rank` for the ms beyond 10 that solve() takes, and EXTRA one for those
# of a checkpoint.
job() {
    awk "function slow(step, rank) { return $3 } function extra(step) { return ${4:-0} }"'
        BEGIN {
            for (rank = 0; rank < 2; rank++) {
                now = '"$2"'
                printf "%d: 0 +main %s +MPI_Barrier begin %d end:barrier -\n", rank, rank ? "" : "+plan " now " -", now
                for (step = 1; step <= '"$1"'; step++) {
                    late = slow(step, 0) > slow(step, 1) ? slow(step, 0) : slow(step, 1)
                    printf "+solve %d - +MPI_Allreduce begin %d end:allreduce -\n", now + 10 + slow(step, rank), now + 10 + late
                    now += 10 + late
                    if (extra(step))
                        printf "+save +write wrote:/d/state.%d:1000000 %d - +MPI_Barrier begin end:barrier - -\n", rank, now += extra(step)
                }
                print "+report", now + 7, "- -"
            }
        }'
}

@test "set-up, steps and end are told apart, and the steps lead although the set-up loses more" {
    job 20 1000 '10 * rank' | scripted
    equals "$(found '.loop | [.steps, .setup_time, .steps_time, .end_time, .step_time] | join(" ")')" "20 1 0.4 0.007 0.02"
    equals "$(found '[.findings[] | .stage + " " + .cause.function] | join(", ")')" "steps solve, set-up plan"
    contains "$(found '.findings[0].text')" "25% of the steps' time is Wait at N x N"
    equals "$(found '.findings[0] | [.steps_share, .gain.seconds, .trend.kind] | join(" ")')" "0.25 0.1 steady"
    near "$(found '.findings[0].share')" 0.07107 0.1
    near "$(found '.loop.efficiencies[0].value')" 0.75
    equals "$(ms time 'plan$')" 1000
    run -0 pattern-analyzer run
    contains "$output" "20 steps in 400 ms, 20.0 ms each on average, at 75% parallel efficiency; set-up 1.00 s"
    contains "$output" "When: In the set-up, before the steps."
}

@test "a run without repetition says so" {
    job 3 0 0 | scripted
    equals "$(found .loop.steps)" 0
    contains "$(pattern-analyzer run)" "No main loop was found."
    run -1 pattern-analyzer run --step 2
    contains "$output" "no main loop was found"
    run -2 pattern-analyzer run --fail-if 'step_time>1s'
    contains "$output" "step_time needs a main loop"
}

trend() {
    job "$@" | scripted
    found '.findings[0].trend | [.kind, .period, .step] | map(values) | join(" ")'
}

@test "findings tell steady from growing, shrinking, periodic, moving and a spike" {
    equals "$(trend 40 0 '8 * rank')" steady
    equals "$(trend 40 0 'step * rank')" growing
    equals "$(trend 40 0 '(40 - step) * rank')" shrinking
    equals "$(trend 40 0 '8 * (rank == step % 2)')" moving
    equals "$(trend 40 0 '300 * rank * (step == 17)')" "spike 17"
    equals "$(trend 40 0 '80 * rank * (step == 3 || step == 10 || step == 31)')" "occasional 3"
    equals "$(trend 40 0 '50 * rank * (step % 8 == 0)')" "periodic 8 8"
    equals "$(trend 50 0 0 '200 * (step % 10 == 0)')" "periodic 10 10"
    equals "$(found '.loop.steps') $(found '.findings[0].metric')" "50 io_time"
}

@test "--steps lists time, waiting and efficiency, as text, CSV and JSON" {
    job 6 0 '30 * rank * (step == 2)' | scripted --steps
    equals "$(found '.steps[1] | tostring')" '{"step":2,"begin":0.01,"seconds":0.04,"waiting":0.015,"efficiency":0.625,"busiest_rank":1}'
    pattern-analyzer run --steps --format CSV >steps.csv
    equals "$(head -n 3 steps.csv | xargs)" "step,begin,seconds,waiting,efficiency,busiest_rank 1,0,0.01,0,1,0 2,0.01,0.04,0.015,0.625,1"
    pattern-analyzer run --steps | grep -E '^ *2 +10.0 ms +40.0 ms +15.0 ms +62.5% +1$'
    run -2 pattern-analyzer run --format csv
}

@test "--steps=REGION makes each visit a step, and a loop of functions alone is found" {
    job 20 0 0 '5 * (step % 5 == 0)' | scripted --steps=save
    equals "$(found '.steps | length') $(found '.steps[1].begin')" "4 0.105"
    run -1 pattern-analyzer run --steps=sove
    contains "$output" "did you mean"

    awk 'BEGIN { print "0: 0 +main +read 100 -"
        for (i = 0; i < 9; i++) print "+push", 102 + 10 * i, "- +pull", 110 + 10 * i, "-"
        print "+report 195 - -" }' | scripted --steps
    equals "$(found '.loop | [.steps, .setup_time, .steps_time] | join(" ")') $(found '.steps | length')" "9 0.1 0.09 9"
}

@test "a halo's calls, a solver's iterations and a warm-up are not steps" {
    awk 'BEGIN { for (rank = 0; rank < 2; rank++) {
        printf "%d: %d +main\n", rank, now = 0
        for (step = 0; step <= 12; step++) {
            for (side = 0; side < 3; side++)
                printf "%d +MPI_Sendrecv send:%d:0 %d recv:%d:0 -\n", now + 1, !rank, now += 2, !rank
            print "+solve"
            for (i = 0; i < 7 + step % 4; i++)
                printf "%d +MPI_Allreduce begin end:allreduce -\n", now += 9
            print "-", step ? "" : "+MPI_Barrier begin end:barrier -"
        }
        print "-" } }' | scripted
    equals "$(found .loop.steps)" 12
}

@test "nor is a short loop inside two real steps, or a rebuilding with many calls in every tenth" {
    awk 'BEGIN { for (rank = 0; rank < 2; rank++) {
        printf "%d: %d +main\n", rank, now = 0
        for (step = 0; step < 2; step++) {
            for (i = 0; i < 5; i++)
                printf "%d +MPI_Allreduce begin end:allreduce -\n", now += 10
            printf "%d +MPI_Barrier begin end:barrier -\n", now += 100
        }
        print "-" } }' | scripted
    equals "$(found .loop.steps)" 0

    awk 'function meet(name, count) { while (count--) printf "+%s%d %d +MPI_Allreduce begin end:allreduce - -\n", name, count, ++now }
        BEGIN { for (rank = 0; rank < 2; rank++) {
        printf "%d: %d +main\n", rank, now = 0
        for (step = 0; step < 60; step++) {
            meet("rebuild", 12 * (step % 10 == 0))
            meet("force", 10)
        }
        print "-" } }' | scripted
    equals "$(found .loop.steps)" 60
}

@test "nor are a forward and a backward sweep over planes" {
    awk 'function sweep(name,    i) { for (i = 0; i < 12; i++) printf "+%s %d +MPI_Allreduce begin end:allreduce - -\n", name, ++now }
        BEGIN { for (rank = 0; rank < 2; rank++) {
        printf "%d: %d +main\n", rank, now = 0
        for (step = 0; step < 10; step++) {
            sweep("lower")
            sweep("upper")
            printf "%d +MPI_Barrier begin end:barrier -\n", now += 6
        }
        print "-" } }' | scripted
    equals "$(found .loop.steps)" 10
}

@test "--fail-if takes an efficiency, a call path and the time of a step" {
    job 20 0 '10 * rank + 50 * rank * (step == 4)' | scripted
    run -1 pattern-analyzer run --fail-if 'load_balance<80%'
    contains "$output" "failed: load_balance is 72.6"
    run -0 pattern-analyzer run --fail-if 'Load balance<0.7' --fail-if 'communication_efficiency<90%' \
        --fail-if 'time@report>15ms' --fail-if 'step_time>20ms' --fail-if 'mpi_latesender@main>0'
    run -1 pattern-analyzer run --fail-if 'time@main;solve>=650ms'
    run -1 pattern-analyzer run --fail-if 'mpi_wait_nxn@MPI_Allreduce>25%'
    run -1 pattern-analyzer run --fail-if 'longest_step>69ms'
    run -2 pattern-analyzer run --fail-if 'time@sove>1s'
    contains "$output" "no call path ends in 'sove'"
    run -2 pattern-analyzer run --fail-if 'omp_load_balance<80%'
    contains "$output" "this run has no efficiency 'omp_load_balance'"

    mv result.cubex before.cubex
    job 20 0 '20 * rank' | scripted
    run -1 instr diff result.cubex before.cubex --fail-if 'step_time>40%'
    contains "$output" "step_time changed by 50%"
}
