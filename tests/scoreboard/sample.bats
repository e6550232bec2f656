# The first cases of the scoreboard, as small jobs: one of each kind.
load ../helpers

# is_right CASE KIND [OPTION...]
is_right() {
    need_command node
    run bash "$SRCDIR/bench/scoreboard.sh" --small --cases "$1" "${@:3}"
    contains "$output" "$1 $2 ("
    [ "$status" != 3 ] || skip "${lines[0]}"
    between "$status" 0 1
    timing_near "$status" 0
    contains "$output" "Right: 1 of 1"
}

@test "the first finding names an imbalance among ranks" {
    is_right 1 imbalance
}

@test "the first finding names an imbalance among threads" {
    is_right 2 thread-imbalance
}

@test "the first finding names an imbalance among libgomp's threads, without a rebuild" {
    is_right 2 thread-imbalance --way run-gcc
}

@test "the first finding names a serialisation" {
    is_right 3 serialisation
}

@test "the first finding names a late root" {
    is_right 4 late-root
}

@test "the first finding names a lock" {
    is_right 5 lock
}

@test "the first finding names a serial section" {
    is_right 6 serial-section
}

@test "the first finding names too many messages" {
    quiet_machine # its ranks spin
    is_right 7 messages
}

@test "a flawless program has no finding" {
    is_right 8 flawless
}

@test "the first finding names the file that one rank writes for all" {
    is_right 9 output
}

@test "the first finding is that of the steps, although the set-up loses more" {
    is_right 10 set-up
}

@test "the first finding tells a spike, and a drift" {
    is_right 11 spike
    is_right 12 drift
}
