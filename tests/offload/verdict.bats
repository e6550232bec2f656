# The model and the verdict, on planted times and footprints. Without a binary, the fit is 0.5.
load offload

# One second in ten calls, of a run of two.
dense() {
    printf '0 0 1 %s\n' '1 main;rest' '10 main;dense' | profile a.cubex './app 100'
    memory_run memory "${1:-./app-memory 100}" "${2:-full}" <<<"dense 10 1e9 8e6 2e6 1000 1000 independent"
}

@test "a prediction follows the manual's formulas" {
    dense
    offload a.cubex memory --target "$ROUND"
    equals "$(candidate dense '.rank, .verdict, .prediction.fits')" "1 yes true"
    exactly "$(candidate dense .prediction.kernel_seconds)" 2e-3
    exactly "$(candidate dense .prediction.transfer_seconds)" 1.01e-3
    exactly "$(candidate dense .prediction.alone.factor)" 33.1126
    exactly "$(candidate dense .prediction.overlapped.seconds)" 2.02e-3
    exactly "$(candidate dense .prediction.resident.seconds)" 2.11e-3
    exactly "$(candidate dense .prediction.alone.speedup)" 1.94137
    exactly "$(report .recommended.speedup)" 1.94137
    # On 10 MB, transfer and kernel take 47 ms less than half the host's time, and 20 us are fixed.
    exactly "$(candidate dense .prediction.break_even_bytes)" 4255.32
    contains "$(instr offload a.cubex memory --target "$ROUND")" \
        "1.00x  33.1x    49.5x     47.4x    1.94x   ~4.16 KiB   yes  dense"
}

@test "runs of several sizes give the growth, and the break-even as a size" {
    dense
    memory_run small './app 50' <<<"dense 10 1.25e8 2e6 5e5 500 500 independent"
    offload a.cubex memory small --target "$ROUND"
    equals "$(report .memory_run)" memory
    exactly "$(candidate dense .prediction.work_exponent)" 1.5
    # The root of 0.048 x^3 = 0.001 x^2 + 0.00002 is x = 0.0823 of the size 100.
    between "$(candidate dense .prediction.break_even_size)" 8.22 8.24
}

@test "each obstacle is found and named" {
    printf '0 0 %s\n' '1 10 main;stream' '1 10 main;chain' '1 10 main;sum' '1 10 main;steps' \
        '1 100000 main;tiny' '10 1 main;huge' '1 10 main;halo' '0.1 10 main;halo;MPI_Send' \
        '1 10 main;unseen' '1 10 main;narrow' | profile a.cubex
    memory_run memory ./app <<END
stream 10 1e6 16e6 8e6 1000 10 independent
chain 10 1e9 8e6 2e6 1000 1e9 carried
sum 10 1e9 8e6 8 1000 1000 reduction
steps 10 1e9 8e6 2e6 50 1000 carried
tiny 100000 1e4 800 80 10 10 independent
huge 1 1e11 2e9 1e6 1000 1000 independent
halo 10 1e9 8e6 2e6 1000 1000 independent
narrow 10 1e9 8e6 2e6 4 2.5e8 independent
END
    offload a.cubex memory --target "$ROUND"
    local expected
    for expected in chain:not_as_is:recurrence halo:not_as_is:communication huge:not_as_is:capacity \
        narrow:no:kernel steps:not_as_is:outer_loop stream:not_as_is:transfer \
        sum:not_as_is:reduction tiny:no:launch unseen:unknown:no_footprint; do
        equals "$(candidate "${expected%%:*}" '"\(.name):\(.verdict):\(.obstacle)"')" $expected
    done
    equals "$(report .recommended.share)" 0
    contains "$(candidate chain .reason)" "loop @chain.c:1 need what earlier ones computed (x at chain.c:2)"
    contains "$(candidate stream .reason)" "if its data stays on the device"
    exactly "$(candidate steps .prediction.launch_seconds)" 5e-4
    exactly "$(candidate chain .prediction.kernel_seconds)" 10
    equals "$(candidate chain '.prediction | has("break_even_bytes") and .break_even_bytes == null')" true
    equals "$(candidate huge .prediction.fits)" false
}

@test "a slow run does not make a stream worth moving" {
    echo "0 0 100 10 main;stream" | profile a.cubex
    memory_run memory ./app <<<"stream 10 1e6 16e6 8e6 1000 10 independent"
    local target
    for target in gpu fpga vector; do
        offload a.cubex memory --target $target
        refute equals "$(candidate stream .verdict)" yes
    done
    exactly "$(candidate stream .prediction.alone.factor)" 1
}

@test "a plain result says what is unknown, and how to learn it" {
    printf '0 0 %s\n' '1 1 main' '6 10 main;long' '3 1e6 main;step;short' '0 1 main;step' | profile a.cubex
    run -0 instr offload a.cubex --target "$ROUND"
    contains "$output" "A call takes 600 ms, so it can pay only if it moves under 2.79 GiB."
    contains "$output" $'judge its loops.\n'
    contains "$output" "Without a memory run it is unknown"
    contains "$output" "next: build a COPY of the program with --instr-memory"
    contains "$output" "instr offload a.cubex --target $ROUND memory-run"
    offload a.cubex --target "$ROUND"
    equals "$(report '.candidates[] | .name, .verdict')" "long unknown step unknown main unknown short no"
    equals "$(candidate step .share) $(candidate main .share) $(candidate short .within)" "0.3 0.1 step"
    equals "$(report '.candidates | map(has("prediction")) | any')" false
}

@test "a memory run is never a profile, and one of another problem predicts nothing" {
    dense './app 20'
    run -1 instr offload memory/
    contains "$output" "is a memory run"
    offload a.cubex memory
    equals "$(candidate dense '.verdict, .dependence, has("prediction")')" "unknown independent false"
    contains "$(report '.notes[]')" "ran './app 20' on 1 rank, which is not this result's problem"
    offload a.cubex memory --same-size
    equals "$(candidate dense .verdict)" yes
}

@test "nothing is recommended whose dependences were not looked for" {
    dense
    memory_run memory './app 100' footprint <<<"dense 10 1e9 8e6 2e6 1000 0 unknown"
    offload a.cubex memory
    equals "$(candidate dense '.verdict, .obstacle')" "unknown no_dependences"
}

@test "ranks that share a device share its link, its rate and its memory" {
    printf '%s 0 1 10 main;dense\n' 0 1 | profile a.cubex
    memory_run one ./app <<<"dense 10 1e9 4e8 2e8 1000 1000 independent"
    mkdir memory
    cat one/memory.jsonl one/memory.jsonl >memory/memory.jsonl
    offload a.cubex memory --target "$ROUND"
    exactly "$(candidate dense .prediction.alone.seconds)" 0.06202
    equals "$(candidate dense .prediction.fits)" true
    offload a.cubex memory --target "$ROUND" --ranks-per-device 8
    exactly "$(candidate dense .prediction.alone.seconds)" 0.12402
    equals "$(candidate dense .prediction.fits)" false
}

@test "a recommended loop within a recommended function is gained once" {
    printf '0 0 %s\n' '1 1 main;rest' '0.5 10 main;dense' '0.5 10 main;dense;loop @dense.c:1' | profile a.cubex
    memory_run memory ./app <<<"dense 10 1e9 8e6 2e6 1000 1000 independent"
    offload a.cubex memory --target "$ROUND"
    equals "$(candidate 'loop @dense.c:1' '.verdict, .within') $(report .recommended.share)" "yes dense 0.5"
    exactly "$(report .recommended.speedup)" 1.94137
}

@test "several inputs flag the candidates whose rank changes" {
    printf '0 0 %s\n' '9 1 main;top' '3 1 main;setup' '2 1 main;solve' | profile small.cubex
    printf '0 0 %s\n' '9 1 main;top' '0.01 1 main;setup' '5 1 main;solve' | profile large.cubex
    offload small.cubex large.cubex
    equals "$(jq -c '.rankings | map([.name, .ranks, .changes])' report.json)" \
        '[["top",[1,1],false],["setup",[2,null],true],["solve",[3,2],true]]'
    contains "$(instr offload small.cubex large.cubex)" "  3  2  changes  solve"
}

@test "a parallel region stands for its only loop, and gives way to several" {
    profile a.cubex <<'END'
0 0 2 1 main;!$omp parallel @a.c:1
0 0 2 1 main;!$omp parallel @a.c:1;!$omp for @a.c:1
0 0 3 1 main;!$omp parallel @a.c:5;!$omp for @a.c:7
0 0 1 1 main;!$omp parallel @a.c:5;!$omp for @a.c:9
END
    offload a.cubex
    equals "$(report '.candidates[].name | sub("^..omp "; "")')" "parallel @a.c:1 for @a.c:7 for @a.c:9"
}

@test "time in a library without probes gives no prediction" {
    printf '0 0 1 10 main;%s\n' wrapper dense | profile a.cubex
    memory_run seen ./app <<END
wrapper 10 1000 800 80 10 10 independent
dense 10 1e9 8e6 2e6 1000 1000 independent
END
    mkdir memory
    sed 's/"unseen_calls":0/"unseen_calls":10/' seen/memory.jsonl >memory/memory.jsonl
    offload a.cubex memory
    equals "$(candidate wrapper '.verdict, has("prediction")')" "unknown false"
    contains "$(candidate wrapper .reason)" "mostly in code without probes"
    equals "$(candidate dense '.verdict, .obstacle')" "unknown unseen_calls"
    equals "$(report .recommended.share)" 0
}

@test "the verdict, the host's column and the break-even agree" {
    local work
    for work in 1e6 1e8 3e8 4e8 1e9 1e10; do
        echo "0 0 10 10 main;kernel" | profile a.cubex
        memory_run memory ./app <<<"kernel 10 $work 8e6 2e6 10000 1000 independent"
        offload a.cubex memory --target "$ROUND"
        candidate kernel '[.verdict == "yes", (.prediction | 2 * .alone.seconds <= .host_seconds,
            (.break_even_bytes // infinite) <= .bytes_moved)] | unique[]' >>answers
    done
    equals "$(uniq answers | xargs)" "false true"
}

@test "the loop that repeats small kernels is judged whole, as is what --region names" {
    local loop='main;solve;loop @solve.c:1'
    printf '0 0 %s\n' '0 1 main;solve' "0.1 1 $loop" "6 100 $loop;apply" "3 200 $loop;dot" \
        '0.001 1 main;setup' | profile a.cubex
    memory_run memory ./app <<END
solve 1 1e9 1e8 1e6 100 1000 carried
apply 100 8e6 1e8 1e6 10000 10 independent
dot 200 1e5 1e6 8 10000 10 reduction
setup 1 1e6 8 1e6 1000 10 independent
END
    offload a.cubex memory --target "$ROUND" --top 2
    equals "$(candidate apply '.obstacle, .driver')" "transfer loop @solve.c:1"
    contains "$(candidate apply .reason)" "See loop @solve.c:1"
    equals "$(candidate 'loop @solve.c:1' '.obstacle, (.prediction | .launches, .bytes_moved)')" \
        "driver 300 101000000"

    offload a.cubex memory --target "$ROUND" --top 1 --region solve --region 'set*'
    equals "$(candidate solve '.prediction.launches') $(candidate setup '.prediction.launches')" "300 1"
}

@test "a routine that the memory run lacks gets the advice to use one compiler" {
    dense
    offload a.cubex memory
    contains "$(candidate rest .reason)" "Time a build with the same compiler"
}

@test "serial work beside a time loop does not make that loop a chain" {
    echo "0 0 1 1 main;steps" | profile a.cubex
    memory_run plain ./app <<<"steps 1 1e9 8e6 2e6 50 1000 carried"
    mkdir memory
    jq -c 'if .kind == "function" then .span = 1e8 else . end' plain/memory.jsonl >memory/memory.jsonl
    offload a.cubex memory --target "$ROUND"
    equals "$(candidate steps '.obstacle, .prediction.parallelism')" "kernel 10"
}
