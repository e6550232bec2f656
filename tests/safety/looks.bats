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
    instr recover --copy copy run
    contains "$(instr report copy)" "still running"
    equals "$(steps_in copy 1)" 10
    between "$(total dump.csv time 'hang;MPI_Recv$' 1)" 1 30
    run -1 instr recover --copy copy run
    [ -e copy/profile.cubex ]
}
