# Causes, efficiencies, predictions and notes, on traces with exact times.
load ../helpers
load analyzer

chain() {
    scripted "$@" <<'END'
0: 0 +main +slow 100 - +MPI_Send send:1:0 - -
1: 0 +main +slow 20 - +MPI_Recv 100 recv:0:0 - +MPI_Send send:2:0 - -
2: 0 +main +slow 30 - +MPI_Recv 100 recv:1:0 - -
END
}

@test "a wait that a wait caused is charged to the first cause" {
    chain
    equals "$(ms delay_latesender 'slow$' 0)" 80
    equals "$(ms delay_latesender_longterm 'slow$' 0)" 70
    equals "$(ms mpi_wait_direct '' 1)" 80
    equals "$(ms mpi_wait_indirect '' 2)" 70
    equals "$(ms critical_path 'slow$' 0)" 100
    equals "$(ms critical_path_imbalance)" 50
    equals "$(ms imbalance_above 'slow$' 0)" 50
}

@test "a finding gives share, place, ranks, cause and gain" {
    chain
    equals "$(found '.findings[0].text')" "50% of the time is Late Sender in main() at app.c:1, ranks 1-2."
    equals "$(found '.findings[0].cause.text')" "slow() at app.c:1 takes 4.0× longer on rank 0."
    equals "$(found '.findings[0].gain.text')" "Balancing it would save about 50%."
    equals "$(found '.findings[0].gain.what_if')" "balance=slow"
    equals "$(found .summary.healthy)" false
    equals "$(member findings .findings)" "$(jq -c .findings findings.json)"
}

@test "predictions follow the dependences" {
    chain --what-if speedup=slow:1 --what-if speedup=slow:4 --what-if 'balance=main;slow' \
        --what-if nowait=MPI_Recv
    equals "$(found '[.predictions[].wall_time] | @csv')" 0.1,0.025,0.05,0.1
}

@test "waiting with no cause is shown as unexplained" {
    scripted <<'END'
0: 60 +main 100 +MPI_Send send:1:0 - -
1: 0 +main +MPI_Recv 100 recv:0:0 - -
END
    equals "$(ms delay_latesender 'main$' 0)" 40
    equals "$(ms delay_unexplained 'MPI_Recv$' 1)" 60
}

@test "a long interval gives the same costs as a short one" {
    {
        echo "0: 0 +main"
        for i in $(seq 300); do
            echo "+fill $((2 * i - 1)) - +MPI_Recv $((2 * i)) recv:1:0 -"
        done
        echo "+MPI_Send send:2:0 - -"
        echo "1: 0 +main"
        for i in $(seq 300); do
            echo "+make $((2 * i)) - +MPI_Send send:0:0 -"
        done
        echo "-"
        echo "2: 0 +main +MPI_Recv 600 recv:0:0 - -"
    } | scripted
    equals "$(ms delay_latesender 'fill$' 0)" 300
    equals "$(ms mpi_wait_indirect '' 2)" 300
    equals "$(ms delay_latesender_longterm 'make$' 1)" 300
}

@test "the efficiencies multiply, and leave out MPI_Init" {
    scripted <<'END'
0: 0 +main +MPI_Init 900 - +work 940 - +MPI_Send send:1:0 - +MPI_Recv 1000 recv:1:0 - +MPI_Finalize - -
1: 0 +main +MPI_Init 900 - +MPI_Recv 960 recv:0:0 - +work 980 - +MPI_Send send:0:0 - +MPI_Finalize 1000 - -
END
    equals "$(found '[.efficiencies[] | .name, (.value * 1000 | round)] | join(" ")')" \
        "parallel 300 load_balance 750 communication 400 serialisation 667 transfer 600"
}

@test "a healthy run is called healthy" {
    scripted <<'END'
0: 0 +main +work 99 - +MPI_Barrier begin 100 end:barrier:-1 - -
1: 0 +main +work 100 - +MPI_Barrier begin end:barrier:-1 - -
END
    equals "$(found .summary.healthy)" true
    contains "$(pattern-analyzer run)" "This run is healthy"
}

@test "a region throttled on one rank is folded on all, and named" {
    scripted <<'END'
0: throttled:tiny 0 +main +solve +tiny 1 - 50 - -
1: 0 +main +solve +tiny 20 +leaf 30 - flops:7 - 50 - -
END
    no_path values.csv tiny
    equals "$(ms time 'solve$' 1)" 40
    equals "$(ms time 'solve;leaf$' 1)" 10
    equals "$(total values.csv flops 'solve$' 1)" 7
    contains "$(notes)" "counted with their callers everywhere: tiny."
}

@test "an overhead that could change the findings is a warning" {
    scripted <<<"0: event-cost:5000000 0 +main +work 100 - -"
    contains "$(found '.notes[] | select(.level == "warning").text')" "Measuring took about 20%"
    scripted <<<"0: event-cost:20 0 +main +work 100 - -"
    equals "$(notes)" ""
}

@test "a parallel region counts for more overhead than its events" {
    {
        echo "0: event-cost:0 0 +main"
        printf 'fork team:0 +omp:parallel - team-end:0 join\n%.0s' {1..1000}
        echo "10 -"
    } | scripted
    between "$(found .summary.overhead)" 0.0799 0.0801
}

@test "tiny parallel regions are said to dominate" {
    "$GENERATE" regions run -c 6000
    look run
    contains "$(notes)" "Tiny parallel regions dominate"
}

@test "deep recursion is folded, with every visit and all the time" {
    {
        echo "0: 0 +main"
        printf '+down %.0s' {1..1000}
        echo 10
        printf -- '- %.0s' {0..1000}
    } | scripted
    equals "$(total values.csv visits)" 1001
    equals "$(ms time)" 10
    contains "$(notes)" "too deep"
}

@test "--fail-if gates on a share or an amount, and an unused metric is zero" {
    chain
    run -1 pattern-analyzer run --fail-if 'mpi_latesender>5%'
    contains "$output" "mpi_latesender"
    pattern-analyzer run --fail-if 'mpi_latesender>60%' --fail-if 'omp_ibarrier_wait>1%' --fail-if 'time>1s'
    run -2 pattern-analyzer run --fail-if 'mpi_latesendr>5%'
    contains "$output" "did you mean 'mpi_latesender'"
}

@test "a mistaken --what-if is explained" {
    chain
    run -2 pattern-analyzer run --what-if speedup=slow
    contains "$output" "needs a positive factor"
    run -2 pattern-analyzer run --what-if faster=slow
    run -1 pattern-analyzer run --what-if balance=slwo
    contains "$output" "did you mean 'slow'"
}

@test "a name cannot control the terminal" {
    scripted <<<$'0: 0 +\e[2Jwork 100 -'
    refute grep -q $'\e' <(pattern-analyzer run)
}

@test "docs/patterns.md is what the metric table gives" {
    "$BUILDDIR/analyzer/print-patterns" | diff - "$SRCDIR/docs/patterns.md"
}

@test "a what-if can name one call site" {
    scripted --what-if speedup=MPI_Send@20:inf --what-if speedup=MPI_Send:inf <<'END'
0: 0 +main line:20 +MPI_Send send:1:0 30 - line:30 +MPI_Send send:1:0 100 - -
1: 0 +main +MPI_Irecv post:1 - +MPI_Irecv post:2 - 30 +MPI_Test irecv:0:0:1 irecv:0:0:2 - -
END
    equals "$(found '[.predictions[].wall_time] | @csv')" 0.07,0.03
    equals "$(found '.findings[0].gain.what_if')" "notransfer=main"
}

@test "a loss in many small places is one finding, with the gain of fixing them all" {
    {
        echo "0: 0 +main"
        for i in {1..20}; do
            echo "+f$i fork team:01 +omp:parallel +work $((10 * i)) - +omp:implicit - - team-end:01 join -"
        done
        echo "-"
        echo "0.1: 0"
        for i in {1..20}; do
            echo "team:01 +omp:parallel +work $((10 * i - 4)) - +omp:implicit $((10 * i)) - - team-end:01"
        done
    } | scripted
    contains "$(found '.findings[0].text')" "20% of the time is Wait at Implicit Barrier in 20 call paths"
    equals "$(found '.findings[0].gain.text')" "Balancing all the work in main() would save about 20%."
}

@test "a loss in many call paths names the function that they share" {
    local rank
    for rank in 0 1; do
        echo "$rank: 0 +main"
        for i in {1..20}; do
            echo "+f$i +work $((10 * i - 4 * rank)) - +reduce +MPI_Barrier begin $((10 * i)) end:barrier:-1 - - -"
        done
        echo "-"
    done | scripted
    contains "$(found '.findings[0].text')" "Wait at Barrier in 20 call paths through reduce()"
    equals "$(found '.findings[0].through')" reduce
}

@test "delay costs add up to all the waiting and the serial idle time" {
    for seed in 1 2 3; do
        "$GENERATE" mixed "run$seed" -n 5 -t 3 -c 200 -s "$seed"
        look "run$seed"
        lost=$(member instances '[.patterns[].over_time.seconds[]] | add')
        near "$(total values.csv delay)" "$(jq -n "$lost + $(total values.csv omp_idle_threads)")"
    done
}

@test "a region with a semicolon in its name gets its gain" {
    scripted <<'END'
0: 0 +main +read;sort 100 - +MPI_Send send:1:0 - -
1: 0 +main +read;sort 20 - +MPI_Recv 100 recv:0:0 - -
END
    equals "$(found '.findings[0].gain | [.what_if, .seconds] | @csv')" '"balance=read;sort",0.04'
}

@test "a misspelt change, or C++ name in a call path, gets the nearest" {
    scripted <<<'0: 0 +main +Mesh::refine(std::vector<double>&,int) 10 - -'
    run -2 pattern-analyzer run --what-if parallelise=main
    contains "$output" "did you mean 'parallelize'?"
    run -1 pattern-analyzer run --what-if 'balance=main;Mesh::refien'
    contains "$output" "did you mean 'Mesh::refine'?"
}
