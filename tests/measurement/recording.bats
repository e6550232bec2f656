# shellcheck disable=SC2154 # bats sets stderr
load subject

@test "every visit reaches the trace, with each buffer and clock, and errno survives" {
    local setting
    for setting in INSTR_BUFFER=mapped INSTR_BUFFER=memory INSTR_CLOCK=monotonic; do
        run -7 --separate-stderr env "$setting" INSTR_DIR="$setting" subject leaves 200000
        equals "$output" "done"
        contains "$stderr" "pattern-analyzer $setting"
        inspect "$setting"
        equals "$(visits 'main;leaf')" 200000
        equals "$(fact ending)" "1 code 7"
        equals "$(fact command)" "subject leaves 200000"
        contains "$(fact settings)" "$setting"
        between "$(fact event_cost_ns)" 1 5000
        contains "$(readelf -p .comment "$(command -v subject)")" "]  $(fact compiler)"
    done
    equals "$(otf2-print INSTR_BUFFER=mapped/trace.otf2 | grep -c ^BUFFER_FLUSH)" 18
}

@test "times are seconds, by either clock" {
    subject naps 300
    INSTR_CLOCK=monotonic subject naps 300
    inspect instr-subject-1
    timing_near "$(seconds 'main;nap')" 0.3
    inspect instr-subject-2
    timing_near "$(seconds 'main;nap')" 0.3
}

@test "deep recursion stays balanced when it returns, jumps out or exits" {
    INSTR_DIR=r subject recursion 5000 r
    INSTR_DIR=j subject recursion 5000 j
    INSTR_DIR=e run -3 subject recursion 5000 e
    local ending
    for ending in r j e; do
        inspect $ending
        equals "$(visits '.*descend')" 5000
        [ $ending = e ] || equals "$(visits 'main;leaf')" 1
    done
}

@test "an exit closes what is open inside it, and stale tokens do nothing" {
    subject stray-tokens
    inspect
    equals "$(visits 'main;outer;inner')" 1
    equals "$(visits 'main;leaf')" 1
}

@test "descriptors may vanish, and equal ones are one region" {
    subject many-regions 700
    inspect
    equals "$(visits 'main;region699')" 2
    equals "$(otf2-print -G instr-subject-1/trace.otf2 | grep -c '^REGION.*"region[0-9]')" 700
}

@test "exit handlers and destructors are recorded" {
    subject late-events
    inspect
    equals "$(visits 'at_exit_handler|destructor')" 2
}

@test "1,000 short-lived threads share a few locations" {
    subject batches 250 4
    inspect
    equals "$(fact locations)" 5
    equals "$(visits 'short_lived;leaf')" 3000
    equals "$(visits '.*key_destructor')" 1000
}

@test "1,000 threads at once leave the program its descriptors" {
    (ulimit -n 48 && subject batches 1 1000)
    call-paths instr-subject-1 >paths.txt
    equals "$(fact locations)" 1001
    equals "$(visits 'short_lived;leaf')" 3000
}

@test "threads that are still running at exit leave whole traces" {
    local round buffer
    for round in 1 2 3 4 5; do
        for buffer in mapped memory; do
            INSTR_BUFFER=$buffer INSTR_DIR=$buffer$round subject exit-among-threads
            inspect $buffer$round
            equals "$(visits 'endless;leaf')" 3000
        done
    done
}

@test "no probe is a cancellation point" {
    subject cancellation
    inspect
    equals "$(visits leaf 1)" 100000
}

@test "a signal handler may call probed code; what cannot be recorded is counted" {
    run -0 --separate-stderr subject interrupted returns
    inspect
    equals "$(visits 'main;leaf')" "$output"
    local dropped
    dropped=$(fact note | grep -o '[0-9]\+')
    equals $(($(visits '.*on_alarm') + dropped)) 300
}

@test "a signal handler may jump out of a probe" {
    run -0 --separate-stderr subject interrupted jumps
    inspect
    between "$(visits 'main;leaf')" "$output" $((output + 300))
    equals "$(visits 'main;named_by_user')" 10
}

@test "a parked thread's hook runs at exit, and writes at a past time" {
    subject parked-worker
    inspect
    timing_near "$(seconds '!.omp parallel @here.c:1' 1)" 0.2 25
    contains "$(otf2-print -G instr-subject-1/trace.otf2)" '"OMP thread 1"'
}

@test "a hook runs before the thread's next probe" {
    subject folded-polls
    inspect
    equals "$(visits 'main;library_call')" 1000
    equals "$(grep -m2 ^main paths.txt | cut -f1 | tail -1)" "main;library_call"
}

@test "quantities and notes reach the trace without adding visits" {
    subject quantities
    inspect
    equals "$(visits 'main;orchard')" 3
    equals "$(fact note)" "It was a fine harvest."
    equals "$(otf2-print instr-subject-1/trace.otf2 | grep -o '"apples".*' | grep -o '[0-9]*)' |
        paste -sd' ')" "6) 1) 100)"
}

@test "ThreadSanitizer finds no race" {
    build_with_thread_sanitizer "$SRCDIR"/tests/measurement/subject/*.c -lm -o sanitized
    local mode
    for mode in trace profile; do
        export INSTR_MODE=$mode INSTR_BUFFER=memory
        setarch -R ./sanitized batches 20 4
        setarch -R ./sanitized exit-among-threads
        setarch -R ./sanitized parked-worker
    done
    instr recover instr-sanitized-2
    inspect instr-sanitized-2
    equals "$(visits 'endless;leaf')" 3000
}
