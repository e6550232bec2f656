#!/bin/bash
# What the MPI adapter adds to a message, a request and a poll.
# shellcheck source=bench/lib.sh
. "$SRCDIR/bench/lib.sh"

if [ -z "$OPENMPI_MPICC" ]; then
    echo "skipped: this build has no Open MPI"
    exit 0
fi
"$OPENMPI_MPICC" -O2 -D_GNU_SOURCE -I"$SRCDIR" "$SRCDIR/bench/mpi-calls.c" -o calls -ldl

# measure RANKS CALLERS ARGUMENT...
measure() {
    rm -rf run
    timeout 100 "$OPENMPI_MPIRUN" --bind-to core:overload-allowed -n "$1" \
        instr run --callers="$2" -o run -- ./calls "${@:3}" 2>messages || cat messages >&2
}

# Most turns of 500 round trips stay within a chunk of the trace; each of 20000 fills several.
read -r plain floor ours < <(measure 2 0 ping-pong 500)
figure "8-byte ping-pong, one way, plain" "$plain" ns
figure "  added by two clock reads per call" "$floor" ns
figure "  added by the adapter, between chunk changes" "$ours" ns
ratio "  adapter / floor" "$ours" "$floor" "<= 2"
read -r _ _ ours < <(measure 2 0 ping-pong 20000)
figure "  added by the adapter, with the writing of the file" "$ours" ns
ratio "  adapter / floor" "$ours" "$floor" "<= 2"
read -r _ _ ours < <(measure 2 16 ping-pong 500)
figure "  added with callers, between chunk changes" "$ours" ns

declare -A base added
for count in 100 10000 100000; do
    read -r "base[$count]" "added[$count]" < <(measure 1 0 requests "$count")
    figure "MPI_Irecv + MPI_Wait with $count open, plain" "${base[$count]}" ns
    figure "  added by the adapter" "${added[$count]}" ns
done
# Both slow down as their tables outgrow the caches. A search would be 1000 times slower.
ratio "growth from 100 to 100000, adapter / plain" \
    "$(calculate "${added[100000]} / ${added[100]}")" \
    "$(calculate "${base[100000]} / ${base[100]}")" "<= 1"

read -r plain ours < <(measure 1 0 polls)
figure "MPI_Test that fails, plain" "$plain" ns
figure "  added by the adapter" "$ours" ns
