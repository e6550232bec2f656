# Each of our system calls fails in turn. FAILURE_SEED chooses other errors.
load safety

# fail_one ROLE N ARGUMENT...: returns 1 if there is no Nth call.
fail_one() {
    local status=0
    rm -rf run*
    echo "which is unknown" >failed
    INSTR_DIR=run timeout 30 failer "$1" "$2" "${FAILURE_SEED:-1}" subject varied "${@:3}" >out 2>err || status=$?
    local what
    what="call $2 of the $1, $(<failed); the program said: $(<err)"
    [ "$status $(<out)" = "$wanted" ] || stop_test "status $status and '$(<out)' after $what"
    [[ $(<failed) != none* ]] || return 1

    if [ "$(echo run*)" = "run*" ] || [[ $(<err) == *"runs on unmeasured"* ]]; then
        [[ $(<err) == *"runs on unmeasured"* ]] || stop_test "no run and no message after $what"
        return 0
    fi
    instr recover run 2>>err || stop_test "no recovery after $what: $(tail -n 1 err)"
    if [ "${INSTR_MODE:-}" = profile ]; then
        [ "$(instr dump run --csv --metric visits | awk -F, '/leaf,/ { n += $NF } END { print n }')" = 30100 ] ||
            [[ $(instr report run) == *"ends before the program"* ]] || stop_test "a cut profile passes for whole after $what"
    else
        inspect run || stop_test "an invalid trace after $what"
        [ "$(awk -F'\t' '$1 ~ /leaf$/ { n += $3 } END { print n }' paths.txt)" = 30100 ] ||
            ! grep -qE '^# ending (1|2|4) ' paths.txt || stop_test "a cut trace passes for whole after $what"
    fi
}

# fail_each ROLE STEP ARGUMENT...: on two cores. With a step, the seed chooses the first call.
fail_each() {
    [ "$(uname -m)" = x86_64 ] || skip "the injector knows only x86-64"
    INSTR_MODE=off failer program 0 0 true || skip "ptrace is not allowed here"
    export LSAN_OPTIONS=detect_leaks=0 # it would trace the process itself
    local half call pids=() wanted="7 done"
    [ "${3:-}" != term ] || wanted="143 done"
    [ "${3:-}" != kill ] || wanted="137 done"
    for half in 0 1; do
        mkdir $half
        (
            cd $half || exit
            call=$((1 + half * $2 + (${FAILURE_SEED:-1} - 1) % $2))
            while fail_one "$1" $call "${@:3}"; do
                call=$((call + 2 * $2))
            done
            between "$(sed 's/none of //' failed)" 20 5000
        ) 3>&- &
        pids+=($!)
    done
    wait "${pids[0]}"
    wait "${pids[1]}"
}

@test "in a program with mapped files" {
    INSTR_BUFFER=mapped fail_each program 1
}

@test "in a program with memory buffers" {
    INSTR_BUFFER=memory fail_each program 1
}

@test "in a program that is profiled and sampled" {
    INSTR_BUFFER=memory INSTR_MODE=profile INSTR_SAMPLE=100 fail_each program 3
}

@test "in a program that dies of a signal" {
    INSTR_BUFFER=mapped fail_each program 3 term
}

@test "in the keeper of a program that is killed" {
    INSTR_BUFFER=memory fail_each keeper 1 kill
}

@test "in the sealer" {
    fail_each sealer 1
}
