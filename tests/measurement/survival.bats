# shellcheck disable=SC2154 # bats sets stderr
load subject

# dies STATUS ENDING ARGUMENTS...: with either buffer, the status is kept and no event is lost.
dies() {
    local status=$1 ending=$2 buffer
    shift 2
    for buffer in mapped memory; do
        rm -rf run
        INSTR_BUFFER=$buffer INSTR_DIR=run run "-$status" subject die "$@"
        instr recover run
        inspect run
        equals "$(visits 'main;leaf')" 60000
        equals "$(visits 'main;doomed')" 1
        equals "$(visits 'parked;leaf')" 500
        equals "$(fact ending)" "$ending"
    done
}

@test "SIGSEGV, SIGABRT, SIGTERM and a stack overflow lose no event" {
    dies 139 "2 code 11" segv
    contains "$output" "instr recover run"
    dies 134 "2 code 6" abort
    dies 143 "2 code 15" term
    dies 139 "2 code 11" overflow
    dies 134 "2 code 6" abort small-stack
}

@test "_exit loses no event" {
    dies 5 "1 code 5" _exit
}

@test "the program's own handlers run, however they end, and are recorded" {
    dies 139 "2 code 11" segv raises
    equals "$(visits '.*handler')" 1
    dies 139 "2 code 11" segv once
    equals "$(visits '.*handler')" 1
    dies 134 "2 code 6" abort returns
    equals "$(visits '.*handler')" 1
    dies 42 "1 code 42" term exits
    equals "$(grep -c handled <<<"$output")" 1
}

@test "a signal that the program handles or ignores does not end the recording" {
    subject die survives returns
    (trap '' TERM && subject die survives)
    local number
    for number in 1 2; do
        inspect instr-subject-$number
        equals "$(visits 'main;leaf')" 60001
        equals "$(fact ending)" "1 code 0"
    done
}

@test "a core is still dumped" {
    ulimit -Sc unlimited || skip "core dumps are not allowed"
    INSTR_MODE=off run bash -c 'subject die segv; true'
    [[ $output == *"core dumped"* ]] || skip "this machine dumps no core"
    run bash -c 'subject die segv; true'
    contains "$output" "core dumped"
}

@test "SIGKILL loses nothing, with either buffer" {
    local buffer
    for buffer in mapped memory; do
        INSTR_DIR=$buffer INSTR_BUFFER=$buffer run -137 subject die kill
        instr recover $buffer
        inspect $buffer
        equals "$(visits '.*leaf')" 60500
    done
}

@test "a job that aborts, or exits without MPI_Finalize, can be recovered" {
    export INSTR_BUFFER=memory
    INSTR_DIR=aborted run -9 subject job aborts
    contains "$output" "instr recover aborted"
    instr recover aborted
    inspect aborted
    equals "$(visits 'main;MPI_Send')" 2
    equals "$(fact ending)" "3 code 9"
    INSTR_DIR=left run -0 subject job leaves
    contains "$output" "without MPI_Finalize"
    instr recover left
    inspect left
    equals "$(visits 'main;MPI_Send')" 2
}

# keeps_flops DIR
keeps_flops() {
    analyse "$1"
    valid_trace "$1"
    equals "$(total "$1/values.csv" flops 'main;kernel$')" 30
    equals "$(total "$1/values.csv" flops 'main;helper$')" 500
    equals "$(total "$1/values.csv" flops)" 537
    equals "$(total "$1/values.csv" visits 'kernel$')" 3
}

@test "logged flops survive a crash and SIGKILL" {
    INSTR_DIR=crashed INSTR_BUFFER=memory run -139 subject die-with-flops segv
    instr recover crashed
    keeps_flops crashed
    INSTR_DIR=kept INSTR_BUFFER=memory run -137 subject die-with-flops kill
    instr recover kept
    keeps_flops kept
    INSTR_DIR=killed INSTR_BUFFER=mapped run -137 subject die-with-flops kill
    # This recovery fails just before its end. The next adds nothing twice.
    mkdir -p killed/processes killed/trace.def/obstacle
    run -1 instr recover killed
    [ -s killed/trace/0.evt ]
    rm -r killed/trace.def
    instr recover killed
    keeps_flops killed
}

@test "a killed run with counters keeps their specification, and its flops" {
    echo 'measure TRAPS = page-faults' >own.spec
    INSTR_METRICS_SPEC=own.spec INSTR_METRICS=traps INSTR_DIR=run run -137 subject die-with-flops kill
    instr recover run
    contains "$(otf2-print -G run/trace.otf2)" 'measure TRAPS = page-faults'
    INSTR_DIR=flops INSTR_METRICS=page-faults INSTR_BUFFER=mapped run -137 subject die-with-flops kill
    instr recover flops
    keeps_flops flops
}

@test "damaged sums cost no event" {
    INSTR_DIR=run run -139 subject die-with-flops segv
    truncate -s 100 run/processes/0/0.profile
    instr recover run
    inspect run
    equals "$(visits 'main;kernel')" 3
    contains "$(fact note)" "rank 0, thread 0 had summed up are unreadable"
}

@test "200 seeded kills each leave a valid trace with the visits that the program counted" {
    export INSTR_BUFFER=mapped
    mkdir other
    (
        cd other
        kills 101 200 9
    ) &
    kills 1 100 9
    wait $!
}

@test "so does SIGTERM at random moments, with events in memory" {
    INSTR_BUFFER=memory kills 201 230 15
}

# stopped_early DIR CAUSE
stopped_early() {
    equals "$(grep -c "recording has stopped: $2" <<<"$output")" 1
    inspect "$1"
    contains "$(fact note)" "$2"
    equals "$(fact ending)" "5 code 0"
}

@test "INSTR_MAX_SIZE stops the recording, keeps the trace, and lets the program finish" {
    local buffer
    for buffer in mapped memory; do
        INSTR_MAX_SIZE=1500k INSTR_BUFFER=$buffer INSTR_DIR=$buffer run -7 subject leaves 1000000
        contains "$output" "done"
        stopped_early $buffer INSTR_MAX_SIZE
        between "$(stat -c %s $buffer/trace/0.evt)" 1450000 1536000
    done
    INSTR_MAX_SIZE=1 INSTR_DIR=nothing run -7 subject leaves 10
    contains "$output" "recording has stopped"
}

@test "so does the limit on file sizes, without SIGXFSZ" {
    run -7 bash -c 'ulimit -f 3000; subject leaves 1000000'
    stopped_early instr-subject-1 "File too large"
}

@test "so does a full disk, with room left for the program's own output" {
    mkdir disk
    unshare -rm mount -t tmpfs none disk || skip "cannot mount a small file system"
    local buffer
    for buffer in mapped memory; do
        INSTR_BUFFER=$buffer INSTR_DIR=disk/run run -0 unshare -rm sh -c \
            "mount -t tmpfs -o size=4m none disk && subject writes-output disk/output &&
             cp -r disk/run $buffer"
        stopped_early $buffer "the disk is full"
        between "$(visits 'main;leaf')" 100000 200000
    done
}
