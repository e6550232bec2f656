# Sampling call stacks leaves the program as it is, and its files cost at most a note.
load sampling

setup_file() {
    cd "$BATS_FILE_TMPDIR" || return
    printf '%s\n' SCOREP_REGION_NAMES_BEGIN 'EXCLUDE *' 'INCLUDE main fill_stack work_and_tell be_child die sleep_and_tell' \
        SCOREP_REGION_NAMES_END >filter
    instr-cc --instr-functions=all --instr-filter=filter -O1 -g -pthread "$HERE/habits.c" -o habits -Wl,-z,now
}

setup() {
    cd "$BATS_TEST_TMPDIR" || return
    export INSTR_STACKS=250 INSTR_DIR=run
}

# prints WAY TEXT
prints() {
    run -0 --separate-stderr "$BATS_FILE_TMPDIR/habits" "$1"
    equals "$output" "$2"
}

# has_samples RUN [CALLPATH_REGEX]
has_samples() {
    analyse "$1"
    instr dump "$1" --metric stack_samples --csv >samples.csv
    between "$(total samples.csv stack_samples "${2:-;work(;|\$)}")" 10 200
}

# has_note RUN TEXT
has_note() {
    analyse "$1"
    contains "$(tr -s ' \n' ' ' <"$1/findings.txt")" "$2"
}

# killed_run BUFFER: leaves `run` to be recovered, once its keeper has written the log.
killed_run() {
    local tries=600
    INSTR_BUFFER=$1 run -137 "$BATS_FILE_TMPDIR/habits" kill
    while [ "$1" = memory ] && ! compgen -G 'run.running.*/done' >/dev/null && ((tries--)); do
        sleep 0.05
    done
}

@test "a program that blocks all signals reads that mask back, and is still sampled" {
    prints mask "$(INSTR_STACKS=off INSTR_DIR=plain "$BATS_FILE_TMPDIR/habits" mask)"
    contains "$output" "pending 0"
    has_samples run
}

@test "a program that blocks SIGURG and waits for it gets its own, and no other" {
    prints await "early 0, value 7"
    has_note run "Sampling stopped when the program blocked SIGURG"
}

@test "so does one that has blocked it among all others" {
    prints await-all "early 0, value 7"
    has_samples run
}

@test "a handler for SIGURG waits until the program unblocks all signals" {
    prints handle "early 0, deliveries 1"
}

@test "a program keeps its own signal stack, and its handler may fill that" {
    prints altstack "had none 1, has its own 1, deliveries 1, masked 0"
    has_samples run
}

@test "a thread whose stack is all but full is sampled" {
    prints tiny "threads 1"
    has_samples run 'fill_stack;work(;|$)'
}

@test "a sample survives the signal with which the C library sets a thread's ids" {
    prints ids "failures 0"
    has_samples run
}

@test "a sleep goes on when an ignored signal wakes its thread, and a sample is due just then" {
    [ "$(uname -m)" = x86_64 ] || skip "only x86-64 keeps the arguments of an interrupted call"
    [ "$(getconf GNU_LIBC_VERSION | cut -d. -f2)" -lt 41 ] || skip "this C library hides the call's number"
    prints woken "failures 0"
}

@test "a forked child has its own samples, and none of its parent's" {
    prints fork "status 0"
    has_samples run ';work_before_fork(;|$)'
    no_path samples.csv ';work(;|$)'
    has_samples run/children/*
    no_path samples.csv work_before_fork
}

@test "samples survive SIGKILL, in a mapped file and in memory" {
    local buffer
    for buffer in mapped memory; do
        killed_run $buffer
        instr recover run
        has_samples run
        rm -r run
    done
}

@test "a damaged log costs a note" {
    killed_run memory
    head -c 16 /dev/zero | dd of="$(echo run.running.*/stacks)" bs=1 seek=32 conv=notrunc status=none
    instr recover run
    has_note run "stacks: is damaged at byte 32"
    equals "$(total run/values.csv visits 'main$')" 1
}

@test "so does a sealed file that is cut short, or has a sample without a frame" {
    killed_run mapped
    instr recover run
    cp -r run short
    truncate -s -1 short/stacks
    has_note short "stacks: has not the size that its header gives"
    printf '\377\377\377\377' | dd of=run/stacks bs=1 seek=48 conv=notrunc status=none
    has_note run "stacks is damaged"
    equals "$(total short/values.csv visits 'main$') $(total run/values.csv visits 'main$')" "1 1"
}

@test "INSTR_STACKS=off leaves no timer, no file and no note" {
    [ ! -r /proc/self/timers ] || INSTR_DIR=on prints timers "timers 1"
    INSTR_STACKS=off prints timers "timers 0"
    analyse run
    refute test -e run/stacks
    refute grep -i "call stack" run/findings.txt
}

@test "a bad rate gets a message" {
    INSTR_STACKS=often prints timers "timers 0"
    # shellcheck disable=SC2154 # run sets it
    contains "$stderr" "INSTR_STACKS takes off, or a rate from 1 to 10000"
    refute test -e run/stacks
}

@test "an old kernel gets a note and no timer, unless a rate is given" {
    [ -z "${ASAN_OPTIONS:-}" ] || export ASAN_OPTIONS=$ASAN_OPTIONS:verify_asan_link_order=0
    cc -shared -fPIC "$HERE/old-kernel.c" -o old-kernel.so
    env -u INSTR_STACKS LD_PRELOAD="$PWD/old-kernel.so" "$BATS_FILE_TMPDIR/habits" timers >printed
    equals "$(cat printed)" "timers 0"
    has_note run "No call stacks were sampled, since this kernel's timers can make a system call fail"
    refute test -e run/stacks

    INSTR_DIR=asked LD_PRELOAD=$PWD/old-kernel.so "$BATS_FILE_TMPDIR/habits" timers
    has_samples asked
}

# STRESS_SECONDS=600 is the full trial. A profile does not grow with the run's length.
@test "threads that throw, allocate, fork, unload, block and are cancelled notice nothing" {
    zcat -f /proc/config.gz "/boot/config-$(uname -r)" 2>/dev/null |
        grep -q '^CONFIG_POSIX_CPU_TIMERS_TASK_WORK=y' ||
        skip "this kernel may raise a timer's signal inside a system call"
    cc -O2 -shared -fPIC -DNAME=in_plugin -DFRAME=400 "$HERE/replaced.c" -o plugin.so
    instr-c++ -O1 -pthread "$HERE/stress.cpp" -o stress -ldl
    INSTR_STACKS=10000 INSTR_MODE=profile run -0 --separate-stderr ./stress "${STRESS_SECONDS:-2}" ./plugin.so
    equals "${lines[0]}" "failures 0"
    instr dump run --metric stack_samples --csv >samples.csv
    between "$(total samples.csv stack_samples)" 10 1e9
}

@test "a thread that is cancelled during a sample ends as cancelled" {
    cc -O2 -pthread "$HERE/cancelled.c" -o cancelled
    equals "$(INSTR_SAMPLE=10000 instr run ./cancelled)" 0
}
