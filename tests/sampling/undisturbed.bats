# A sampled program behaves as it does alone.
load sampling

setup_file() {
    cd "$BATS_FILE_TMPDIR" || return
    instr-cc -O1 -g -pthread "$HERE/system.c" -o system
}

setup() {
    cd "$BATS_FILE_TMPDIR" || return
    export INSTR_SAMPLE=10000 INSTR_MODE=profile INSTR_DIR=$BATS_TEST_TMPDIR/run
}

@test "no system call is interrupted or cut short" {
    zcat -f /proc/config.gz "/boot/config-$(uname -r)" 2>/dev/null |
        grep -q '^CONFIG_POSIX_CPU_TIMERS_TASK_WORK=y' ||
        skip "this kernel may raise a timer's signal inside a system call"
    run -0 --separate-stderr ./system block
    equals "$output" "failures 0"
    between "$(seconds_in "$INSTR_DIR" 3 '')" 0.3 1
}

@test "the program's own profiling timer keeps its signals" {
    run -0 --separate-stderr ./system profile
    timing_near "$output" 11 55
    timing_near "$(seconds_in "$INSTR_DIR" 3 '')" 0.3 20
}

@test "the program sees no handler of ours, and resetting them all does not end sampling" {
    run -0 --separate-stderr ./system reset
    equals "$output" "handled 0"
    timing_near "$(seconds_in "$INSTR_DIR" 3 '')" 0.2 20
}

@test "a program that handles SIGURG gets only its own, and the result says that sampling stopped" {
    run -0 --separate-stderr ./system take
    equals "$output" "deliveries 1"
    timing_near "$(seconds_in "$INSTR_DIR" 3 '')" 0.1 30
    contains "$(instr report "$INSTR_DIR")" "Sampling stopped when the program installed a handler"
}
