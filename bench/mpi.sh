#!/bin/bash
# What the MPI adapter adds to a message, a request and a poll.
# shellcheck source=bench/lib.sh
. "$SRCDIR/bench/lib.sh"

if [ -z "$OPENMPI_MPICC" ]; then
    echo "skipped: this build has no Open MPI"
    exit 0
fi
"$OPENMPI_MPICC" -O2 -D_GNU_SOURCE -I"$SRCDIR" "$SRCDIR/bench/mpi-calls.c" -o calls -ldl

find_versions

# measure VERSION RANKS CALLERS ARGUMENT...
measure() {
    rm -rf run
    "$1" timeout 100 "$OPENMPI_MPIRUN" --bind-to core:overload-allowed -n "$2" \
        instr run --callers="$3" -o run -- ./calls "${@:4}" 2>messages || cat messages >&2
}

# compare LABEL GOAL RANKS CALLERS ARGUMENT...: the last figure of each version, as a median of five.
compare() {
    local version values=()
    local -A times=()
    for _ in 1 2 3 4 5; do
        for version in "${versions[@]}"; do
            times[$version]+=" $(measure "$version" "${@:3}" | awk '{ print $NF }')"
        done
    done
    for version in "${versions[@]}"; do
        # shellcheck disable=SC2086 # the times are words
        values+=("$(median ${times[$version]})")
    done
    show "$1" ns "$2" "${values[@]}"
}

# Most turns of 500 round trips stay within a chunk of the trace; each of 20000 fills several.
read -r plain floor _ < <(measure ours 2 0 ping-pong 500)
figure "8-byte ping-pong, one way, plain" "$plain" ns
figure "Added by two clock reads per call" "$floor" ns
compare "Added by the adapter, with the writing of the file" "<= 0.5" 2 0 ping-pong 20000
compare "Added with callers" "" 2 16 ping-pong 20000
if has_scorep; then
    scorep --nocompiler "$OPENMPI_MPICC" -O2 -D_GNU_SOURCE -I"$SRCDIR" "$SRCDIR/bench/mpi-calls.c" -o scored -ldl
    rm -rf run
    read -r _ _ theirs < <("$OPENMPI_MPIRUN" --bind-to core:overload-allowed -n 2 ./scored ping-pong 20000)
    figure "Added by Score-P" "$theirs" ns
fi
compare "Added to MPI_Irecv + MPI_Wait" "<= 0.5" 1 0 requests 100

declare -A base added
for count in 100 100000; do
    read -r "base[$count]" "added[$count]" < <(measure ours 1 0 requests "$count")
    figure "MPI_Irecv + MPI_Wait with $count open, plain" "${base[$count]}" ns
    figure "  added by the adapter" "${added[$count]}" ns
done
# Both slow down as their tables outgrow the caches. A search would be 1000 times slower.
ratio "growth from 100 to 100000, adapter / plain" \
    "$(calculate "${added[100000]} / ${added[100]}")" \
    "$(calculate "${base[100000]} / ${base[100]}")" "<= 1"

read -r plain ours < <(measure ours 1 0 polls)
figure "MPI_Test that fails, plain" "$plain" ns
figure "  added by the adapter" "$ours" ns
