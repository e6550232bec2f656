# --phase, --from, --to and --step.
load ../helpers
load ../analyzer/analyzer

# Rank 1 is slow in first(), and rank 0 in second(). Each takes five steps, of 30 ms and of 50 ms.
two_phases() {
    awk 'BEGIN { for (rank = 0; rank < 2; rank++) {
        printf "%d: %d +main\n", rank, now = 0
        for (step = 0; step < 10; step++) {
            own = step < 5 ? 10 + 20 * rank : 50 - 40 * rank
            printf "+%s +work %d - - +MPI_Sendrecv send:%d:0 %d recv:%d:0 -\n", step < 5 ? "first" : "second",
                now + own, !rank, now + (step < 5 ? 30 : 50), !rank
            now += step < 5 ? 30 : 50
        }
        print "+last", now + 100 * rank, "+MPI_Barrier begin", now + 100, "end:barrier - - -" } }'
}

@test "--step has the sums, findings, efficiencies, critical path and what-if of those steps" {
    two_phases | scripted --step 7-8 --what-if balance=work
    equals "$(ms time) $(ms mpi_latesender '' 1) $(ms critical_path 'second;work$' 0)" "200 80 100"
    equals "$(total values.csv visits 'work$') $(total values.csv comms_send)" "4 4"
    equals "$(found '.part.text') $(found .summary.wall_time)" "steps 7 to 8 0.1"
    equals "$(found '.findings[0].cause | [.callpath, .ranks[0], .ratio] | join(" ")')" "main;second;work 0 5"
    near "$(found '.efficiencies[0].value')" 0.6
    near "$(found '.predictions[0].wall_time')" 0.06
}

@test "--from and --to cut through calls and work, and the parts add up to the whole" {
    two_phases | scripted
    local metric whole=() before=()
    local metrics=(time visits mpi_latesender delay_latesender critical_path comms_send)
    for metric in "${metrics[@]}"; do whole+=("$(total values.csv "$metric")"); done
    look run --to 165ms
    equals "$(ms time) $(ms mpi_latesender)" "330 105"
    for metric in "${metrics[@]}"; do before+=("$(total values.csv "$metric")"); done
    look run --from 0.165
    for metric in "${!metrics[@]}"; do
        near "$(awk "BEGIN { print ${before[metric]} + $(total values.csv "${metrics[metric]}") }")" "${whole[metric]}" 0.001
    done
}

@test "--phase keeps a region with what it calls, and goes with the others" {
    two_phases | scripted --phase last
    equals "$(ms time) $(found '.findings[0].metric') $(found '.findings[0].gain.seconds')" "200 mpi_barrier_wait 0.05"
    equals "$(ms_or_zero mpi_latesender)" 0
    look run --phase work --step 1-2
    equals "$(ms time)" 80
}

@test "a part gets a result of its own, and the same under several processes' options" {
    two_phases | scripted --from 100ms -j 1
    pattern-analyzer run --from 100ms -j 4
    [ ! -e run/analysis.cubex ]
    cmp run/analysis-part.cubex result.cubex
    contains "$(instr report result.cubex)" "Only 100 ms to the end"
}

@test "an unknown region or an empty range is an error that suggests the nearest" {
    two_phases | scripted
    run -1 pattern-analyzer run --phase secnod
    contains "$output" "no region 'secnod' was entered; did you mean 'second'?"
    run -1 pattern-analyzer run --from 2s
    contains "$output" "the run ends at 500 ms; its last tenth is --from 0.45"
    run -1 pattern-analyzer run --step 9-11
    contains "$output" "there is no step 11; the last is --step 10"
    run -1 pattern-analyzer run --phase last --to 0.1
    contains "$output" "'last' took no time in that part of the run"
    run -2 pattern-analyzer run --from 3 --to 2
    contains "$output" "did you mean --from 2 --to 3?"
    run -2 pattern-analyzer run --step 0
    run -2 pattern-analyzer run --step 1 --from 0
    equals "$(find run -name '*.cubex')" ""
}

@test "parts of Score-P's traces add up too" {
    need_shared
    local trace=$SHARED/oracle/hybrid whole first
    look "$trace"
    whole=$(total values.csv execution)
    look "$trace" --to 0.5
    first=$(total values.csv execution)
    look "$trace" --from 0.5
    near "$(awk "BEGIN { print $first + $(total values.csv execution) }")" "$whole" 0.01
    look "$SHARED/oracle/comd"
    whole=$(total values.csv time 'timestep')
    look "$SHARED/oracle/comd" --phase timestep
    near "$(total values.csv time)" "$whole" 0.001
}
