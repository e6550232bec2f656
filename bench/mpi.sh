#!/bin/bash
# What the MPI adapter adds to a message, a request and a poll.
# shellcheck source=bench/lib.sh
. "$SRCDIR/bench/lib.sh"

if [ -z "$OPENMPI_MPICC" ]; then
    echo "skipped: this build has no Open MPI"
    exit 0
fi
flags=(-O2 -D_GNU_SOURCE -I"$SRCDIR" "$SRCDIR/bench/mpi-calls.c" -ldl)
"$OPENMPI_MPICC" "${flags[@]}" -o calls

find_versions

# measure VERSION RANKS CALLERS ARGUMENT...
measure() {
    local launch=(timeout 100 "$OPENMPI_MPIRUN" --bind-to core:overload-allowed -n "$2")
    rm -rf run
    if [ "$1" = scorep ]; then
        "${launch[@]}" ./scored "${@:4}"
    else
        "$1" "${launch[@]}" instr run --callers="$3" -o run -- ./calls "${@:4}"
    fi 2>messages || cat messages >&2
}

compare_calls() {
    compare "Added by the adapter, with the writing of the file" ns "<= 0.5" measure 2 0 ping-pong 20000
    compare "Added to MPI_Irecv + MPI_Wait" ns "<= 0.5" measure 1 0 requests 100
}

# Most turns of 500 round trips stay within a chunk of the trace; each of 20000 fills several.
read -r plain floor _ < <(measure ours 2 0 ping-pong 500)
figure "8-byte ping-pong, one way, plain" "$plain" ns
figure "Added by two clock reads per call" "$floor" ns
repeats=5
compare_calls
compare "Added with callers" ns "" measure 2 16 ping-pong 20000

# Score-P gets rounds of its own: between its runs, the release adds nearly twice its usual time.
if has_scorep; then
    scorep --nocompiler "$OPENMPI_MPICC" "${flags[@]}" -o scored
    echo "Beside Score-P, which writes its file later and so without that cost:"
    versions=(ours scorep)
    compare_calls
fi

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
