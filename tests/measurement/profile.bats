# shellcheck disable=SC2154 # bats sets stderr
load subject

# profile ARGUMENTS...: runs the subject in profile mode, and leaves values.csv.
profile() {
    rm -rf run
    INSTR_MODE=profile INSTR_DIR=run run subject "$@"
    instr recover run
    instr dump run/profile.cubex --csv >values.csv
}

value() {
    total values.csv "$1" "^($2)\$" "" "${3:-}"
}

@test "a profile has visits, times and their extremes, and there is no trace" {
    profile naps 200 400
    contains "$output" "run/profile.cubex"
    equals "$(ls run)" profile.cubex
    equals "$(value visits 'main;nap')" 2
    timing_near "$(value time 'main;nap')" 0.6
    timing_near "$(value min_time 'main;nap')" 0.2
    timing_near "$(value max_time 'main;nap')" 0.4
    timing_near "$(value max_time main)" 0.6
    between "$(value time main)" 0 0.05
}

@test "a profile does not grow with the number of visits" {
    INSTR_MAX_SIZE=16k profile leaves 3000000
    equals "$(value visits 'main;leaf')" 3000000
}

@test "a profile has the bytes of messages, by call site" {
    profile job finalises
    equals "$(value bytes_sent 'main;MPI_Send')" 1024
    equals "$(tar -xOf run/profile.cubex anchor.xml | grep -c '<cnode')" 4
}

@test "a worker's call paths continue the one that forked it" {
    profile parked-worker
    equals "$(value visits 'main;parked_worker;!.omp parallel @here.c:1;leaf' 1)" 4
    equals "$(total_or_zero values.csv visits '^main;parked_worker$' 0 1)" 0
    timing_near "$(value time '.*parallel @here.c:1' 1)" 0.2 25
    timing_near "$(value omp_idle_threads 'main;parked_worker' 1)" 0.2 25
}

@test "recursion is folded below a depth of 64, and keeps its visits" {
    profile recursion 50000 r
    equals "$(value visits '.*descend')" 50000
    equals "$(grep -c '^visits,.*descend' values.csv)" 63
    equals "$(value visits 'main;leaf')" 1
    contains "$(tar -xOf run/profile.cubex instr.findings.json)" "folded below a depth of 64"
}

@test "throttled regions are folded into their callers" {
    profile frequent
    no_path values.csv 'tiny|short_recursion'
    equals "$(value visits main)" 1
    equals "$(value visits 'main;lasting')" 5000
    contains "$(instr report run/profile.cubex 2>&1)" tiny
}

@test "folded polls take their count and their time from the caller" {
    profile folded-polls
    equals "$(value visits 'main;library_call')" 1000
    timing_near "$(value time 'main;library_call')" 0.1 2
    timing_near "$(value time main)" 0.2 25
}

@test "quantities add up by call path" {
    profile quantities
    equals "$(value apples 'main;orchard')" 106
    equals "$(value apples main)" 1
    contains "$(tar -xOf run/profile.cubex instr.findings.json)" "fine harvest"
}

@test "counters add up by call path" {
    INSTR_METRICS=task-clock profile frequent
    [[ $output != *task-clock* ]] || skip "this machine cannot count task-clock"
    between "$(value task_clock 'main;mostly_short')" 1e7 2e8
}

@test "threads, forks and many regions work in a profile" {
    INSTR_BUFFER=memory profile batches 50 4
    equals "$(value visits 'short_lived;leaf')" 600
    profile many-regions 2000
    equals "$(value visits 'main;region.*')" 4000
    profile forks fork 7
    instr dump run/children/instr-subject-1/profile.cubex --csv >values.csv
    equals "$(value visits 'main;forks;leaf')" 7
}

@test "a profile survives a crash, and in a mapped file SIGKILL" {
    INSTR_BUFFER=memory profile die segv
    equals "$(value visits '.*leaf')" 60500
    INSTR_BUFFER=mapped profile die kill
    equals "$(value visits '.*leaf')" 60500
    contains "$(tar -xOf run/profile.cubex instr.findings.json)" "ends before the program did"
}

@test "a profile in memory survives SIGKILL" {
    INSTR_BUFFER=memory profile killed-after-a-while
    between "$(value visits 'main;leaf')" 1 101
}

@test "a damaged profile file is named, and nothing is lost" {
    INSTR_MODE=profile INSTR_DIR=run run -139 subject die segv
    truncate -s 100 run/processes/0/0.profile
    run -1 instr recover run
    contains "$output" "0.profile: is cut off"
    [ -e run/processes/0/1.profile ]
    [ ! -e run/profile.cubex ]
}
