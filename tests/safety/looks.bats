# Looking at a run that is going on, from its own host and from another.
# shellcheck disable=SC2154 # bats sets stderr, and start_steps job
load safety

setup_file() {
    build_steps
}

teardown() {
    cd "$BATS_TEST_TMPDIR" || return
    touch stop
    cat pid.* 2>/dev/null | xargs -r kill -KILL 2>/dev/null || true
}

names() {
    find run | grep -vE '/(pulse|[0-9]+\.evt)$' | sort
}

# looks_and_goes_on [elsewhere]
looks_and_goes_on() {
    mkdir scratch
    start_steps run
    sleep 1.3
    names >before
    TMPDIR=$PWD/scratch run -0 --separate-stderr "$@" pattern-analyzer run
    contains "$stderr" "This is the run so far"
    contains "$(flat "$output")" "The run is still going"
    refute grep -E 'healthy|killed|Deadlock|no receive|lacks some' <<<"$output"
    between "$(steps_in run-so-far.cubex 0)" 10 "$(($(wc -l <steps.0) + 1))"
    between $(($(steps_in run-so-far.cubex 0) - $(steps_in run-so-far.cubex 1))) -1 1

    run -1 "$@" pattern-analyzer run --fail-if 'time>1000s'
    TMPDIR=$PWD/scratch run -0 "$@" instr score run
    contains "$output" MPI_Allreduce
    run -1 "$@" instr recover run
    contains "$output" "running"
    diff before <(names)
    equals "$(ls scratch)" ""

    touch stop
    wait "$job"
    analyse run
    keeps_all_but run 0
    refute grep -qi partial run/findings.txt
}

@test "a running job is analysed so far, and then ends whole" {
    INSTR_BUFFER=mapped looks_and_goes_on
}

@test "so is one with memory buffers, from another host" {
    need_elsewhere
    INSTR_BUFFER=memory looks_and_goes_on elsewhere
}

@test "a job that hangs is explained without being killed" {
    need_elsewhere
    local buffer
    for buffer in mapped memory; do
        INSTR_BUFFER=$buffer start_steps hang
        sleep 2.2
        run -0 "$([ $buffer = mapped ] && echo env || echo elsewhere)" pattern-analyzer run
        contains "$(flat "$output")" "Deadlock: rank 0 waited for rank 1, which waited for rank 0."
        contains "$(flat "$output")" "When the run was looked at"
        refute contains "$output" "latest data"
        instr dump run-so-far.cubex --csv >dump.csv
        between "$(total dump.csv time 'hang;MPI_Recv$' 1)" 1 30
        xargs kill -KILL < <(cat pid.*)
        wait "$job" || true
        rm -r run ready
    done
}

@test "a suspended job that looks dead from another host is left as it is" {
    need_elsewhere
    INSTR_BUFFER=memory start_steps run
    await run/processes/1/pulse
    local stopped
    stopped=$(cat pid.*; keepers run)
    xargs kill -STOP <<<"$stopped"
    touch -d '5 minutes ago' run/processes/*/*
    run -0 --separate-stderr elsewhere pattern-analyzer run
    xargs kill -CONT <<<"$stopped"
    contains "$stderr" "it was killed or is suspended"
    between "$(steps_in run 0)" 10 1000
    [ ! -e run/trace.otf2 ]

    touch stop
    wait "$job"
    [ ! -e run/analysis.cubex ]
    analyse run
    keeps_all_but run 0
}

@test "a serial program with several chunks is looked at in its staging directory" {
    mkfifo input
    local buffer
    for buffer in mapped memory; do
        INSTR_BUFFER=$buffer INSTR_DIR=$buffer subject reads-input 100000 <input 3>&- &
        exec 8>input
        sleep 1.5
        pattern-analyzer $buffer
        instr dump $buffer-so-far.cubex --csv >dump.csv
        equals "$(total dump.csv visits 'leaf$')" 100000
        between "$(total dump.csv time 'reads_input$')" 0.5 30

        instr recover --copy copy-$buffer $buffer
        inspect copy-$buffer
        equals "$(visits '.*leaf') $(fact ending)" "100000 8 code 0"
        [ ! -e $buffer ]
        exec 8>&-
        wait $!
        inspect $buffer
        equals "$(visits '.*leaf') $(fact ending)" "200000 1 code 0"
    done
}

@test "a copy gives the profile of a job that hangs, with the time that it has waited" {
    INSTR_MODE=profile INSTR_BUFFER=memory start_steps hang
    sleep 2.2
    run -1 pattern-analyzer run
    contains "$output" "instr recover --copy"
    refute contains "$output" "so far"
    run -1 instr report run
    contains "$output" "instr recover --copy"
    instr recover --copy copy run
    contains "$(instr report copy)" "still running"
    equals "$(steps_in copy 1)" 10
    between "$(total dump.csv time 'hang;MPI_Recv$' 1)" 1 30
    between "$(total dump.csv max_time 'hang;MPI_Recv$' 1)" 1 30
    between "$(total dump.csv max_time 'main$' 1)" 1.2 30
    run -1 instr recover --copy copy run
    [ -e copy/profile.cubex ]
}

barrier_seconds() {
    awk -F, '/implicit barrier/ { print $6 }' "$1" | required "a barrier in $1"
}

@test "a worker under OMPT waits in its last barrier only while its team lasts" {
    need_plugin clang
    instr-cc --instr-compiler=clang --instr-omp=ompt -O2 -fopenmp "$PROGRAMS/idles.c" -o idles
    local run
    for run in {trace,profile}-{after,inside}; do
        INSTR_BUFFER=mapped INSTR_MODE=${run%-*} INSTR_DIR=$run ./idles "${run#*-}" 3>&- &
        echo $! >"pid.$run"
        await ready
        rm ready
    done
    sleep 1
    for run in {trace,profile}-{after,inside}; do
        instr recover --copy "copy-$run" "$run"
        instr score "copy-$run" --csv >"$run.csv"
    done
    valid_trace copy-trace-after
    for run in trace profile; do
        between "$(barrier_seconds $run-after.csv)" 0 0.5
        between "$(barrier_seconds $run-inside.csv)" 0.9 30
    done
    run -0 pattern-analyzer trace-after
    contains "$output" "thread 0 stood in hang()"
    refute contains "$output" "thread 1 stood"

    kill -TERM "$(cat pid.profile-inside)"
    wait "$(cat pid.profile-inside)" || true
    instr recover profile-inside
    instr dump profile-inside --csv >dump.csv
    between "$(total dump.csv max_time 'step$' 0 0)" 1 30
}

@test "a look says how old its data is once the keeper has died" {
    INSTR_BUFFER=memory start_steps hang
    await run/processes/0/pulse
    await run/processes/1/pulse
    sleep 0.1
    keepers run | xargs kill -KILL
    touch -d '30 seconds ago' run/processes/1/pulse
    run -0 --separate-stderr pattern-analyzer run
    grep -E 'The latest data of rank 1 is 3[0-9.]+ s old' <<<"$output"
    run -0 instr score run
    contains "$output" "The latest data of rank 1"
}

@test "a job that hangs in a loop of tests is said to poll, alive and after SIGTERM" {
    INSTR_BUFFER=mapped start_steps poll
    sleep 1.3
    local said='all ranks had completed no communication for [0-9.]+ s, and had polled in vain with MPI_Test in spin'
    pattern-analyzer run | grep -E "When the run was looked at, $said"
    xargs kill -TERM < <(cat pid.*)
    wait "$job" || true
    pattern-analyzer run | grep -E "When the run ended, $said"
}

@test "a rank that has stopped recording is not taken to have ended" {
    INSTR_BUFFER=mapped INSTR_DIR=run timeout 60 mpirun -n 1 env INSTR_MAX_SIZE=1k \
        "$BATS_FILE_TMPDIR/steps" run : -n 1 "$BATS_FILE_TMPDIR/steps" run >job.log 2>&1 3>&- &
    await ready
    run -0 pattern-analyzer run
    contains "$output" "Recording stopped early on rank 0."
    contains "$output" "The run is still going. This is the run so far."
}

@test "a look at a program that has saved no event yet is refused" {
    mkfifo input
    INSTR_BUFFER=memory INSTR_DIR=run subject reads-input 10 <input 3>&- &
    echo $! >pid.0
    exec 8>input
    local tries
    for ((tries = 0; tries < 500; tries++)); do
        keepers . | xargs kill -KILL 2>/dev/null && break
        sleep 0.02
    done
    run -1 pattern-analyzer run
    contains "$output" "How old the latest data is cannot be told"
    contains "$output" "has recorded no event"
}
