#!/bin/bash
# Sealing takes time linear in the ranks, and the decoder outruns libotf2.
# shellcheck source=bench/lib.sh
. "$SRCDIR/bench/lib.sh"

seal() {
    "$GENERATE" ranks "run$1" --ranks "$1" --count 1 --unsealed
    seconds instr recover "run$1"
}

small=$(seal 1638)
large=$(seal 16384)
figure "sealing 1,638 ranks" "$small" s
figure "sealing 16,384 ranks" "$large" s
ratio "sealing ten times the ranks" "$large" "$small" "<= 12"
rm -r run1638 run16384

# decode SHAPE COUNT EVENTS
decode() {
    local ours=() theirs=()
    "$GENERATE" "$1" "$1" --count "$2"
    for _ in 1 2 3; do
        ours+=("$(seconds "$BUILDDIR/tests/trace/describe" "$1" --count)")
        theirs+=("$(seconds otf2-print --silent "$1/trace.otf2")")
    done
    figure "decoding $1" "$(calculate "$(median "${ours[@]}") * 1e9 / $3")" "ns per event"
    ratio "otf2-print --silent, against that" "$(median "${theirs[@]}")" "$(median "${ours[@]}")" ">= 2"
    rm -r "$1"
}

decode functions 10000000 20000000
decode messages 2000000 12000000
