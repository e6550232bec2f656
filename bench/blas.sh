#!/bin/bash
# What `instr blas` adds to a dot product of four elements, against two bare clock reads.
. "$SRCDIR/bench/lib.sh"

if ! cc -O2 -I"$SRCDIR" "$SRCDIR/bench/blas-ddot.c" -o ddot -lblas; then
    echo "skipped: no BLAS to link with"
    exit 0
fi

calls=5000000
clock=() bare=() profile=() record=()
for _ in 1 2 3 4 5; do
    clock+=("$(./ddot clock $calls)")
    bare+=("$(./ddot calls $calls)")
    profile+=("$(instr blas profile -o profile.txt -- ./ddot calls $calls 2>/dev/null)")
    # The whole command, from its start until the database is in place.
    if instr blas record --help >/dev/null 2>&1; then
        rm -f calls.db
        record+=("$(calculate "$(seconds instr blas record -- ./ddot calls $calls) * 1e9 / $calls")")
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
