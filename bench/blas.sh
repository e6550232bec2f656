#!/bin/bash
# What `instr blas` adds to a dot product of four elements, against two bare clock reads.
. "$SRCDIR/bench/lib.sh"

if ! cc -O2 -I"$SRCDIR" "$SRCDIR/bench/blas-ddot.c" -o ddot -lblas; then
    echo "skipped: no BLAS to link with"
    exit 0
fi

calls=5000000

# recording KIND: nanoseconds a call, for the whole command until the database is in place.
recording() {
    rm -f calls.db
    calculate "$(seconds instr blas record -- ./ddot "$1" $calls) * 1e9 / $calls"
}

clock=() bare=() profile=() record=() varied=()
for _ in 1 2 3 4 5; do
    clock+=("$(./ddot clock $calls)")
    bare+=("$(./ddot calls $calls)")
    profile+=("$(instr blas profile -o profile.txt -- ./ddot calls $calls 2>/dev/null)")
    if instr blas record --help >/dev/null 2>&1; then
        record+=("$(recording calls)")
        varied+=("$(recording varied)")
    fi
done

floor=$(median "${clock[@]}")
figure "two clock reads" "$floor" ns
figure "ddot alone" "$(median "${bare[@]}")" ns

# added LABEL GOAL NANOSECONDS...
added() {
    local cost
    cost=$(calculate "$(median "${@:3}") - $(median "${bare[@]}")")
    figure "added by $1" "$cost" ns
    ratio "$1 / two clock reads" "$cost" "$floor" "$2"
}
added profile "<= 1.5" "${profile[@]}"
[ ${#record[@]} = 0 ] || added "record, with writing" "< 10" "${record[@]}"
[ ${#varied[@]} = 0 ] || added "record, each call unlike the last" "< 10" "${varied[@]}"
