#!/bin/bash
# What it takes to unwind one stack, and what the default rate of sampling takes from a thread.
. "$SRCDIR/bench/lib.sh"

cc -O2 -D_GNU_SOURCE -DHAS_UNWINDER -I"$SRCDIR" -I"$SRCDIR/include" -I"$BUILDDIR" "$SRCDIR/bench/stacks.c" \
    "$SRCDIR"/measurement/sampling/{code,mappings,rules,unwind}.c "$SRCDIR"/measurement/interpose/unloads.c \
    "$SRCDIR"/measurement/process/memory.c "$BUILDDIR/common/.libs/libcommon.a" -o plain -lrt
printf '%s\n' SCOREP_REGION_NAMES_BEGIN 'EXCLUDE *' 'INCLUDE main' SCOREP_REGION_NAMES_END >filter
instr-cc --instr-compiler=cc --instr-filter=filter -O2 "$SRCDIR/bench/stacks.c" -o measured -lrt

# lost RATE DEPTH WAY
lost() {
    rm -rf run
    INSTR_STACKS=$1 INSTR_DIR=run ./measured "${@:2}" 2>/dev/null
}

for depth in 20 100; do
    ours=() peer=() floor=() sampled=()
    for _ in 1 2 3 4 5 6 7; do
        ours+=("$(./plain $depth ours)")
        peer+=("$(./plain $depth backtrace)")
        off=$(lost off $depth lost)
        sampled+=("$(calculate "$(lost 250 $depth lost) - $off")")
        floor+=("$(calculate "$(lost off $depth empty) - $off")")
    done
    figure "Unwinding $depth frames" "$(median "${ours[@]}")" µs
    [ $depth != 20 ] || ratio "  against 5 µs" "$(median "${ours[@]}")" 5 "<= 1"
    figure "  backtrace()" "$(median "${peer[@]}")" µs
    ratio "  against that" "$(median "${ours[@]}")" "$(median "${peer[@]}")" "<= 1"
    figure "Time lost to 250 samples a second, under $depth frames" "$(median "${sampled[@]}")" %
    ratio "  against 0.5%" "$(median "${sampled[@]}")" 0.5 "< 1"
    figure "  to an empty signal at that rate" "$(median "${floor[@]}")" %
done
