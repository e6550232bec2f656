#!/bin/bash
# The cost of an enter/exit pair, beside two bare clock reads and beside uftrace.
# shellcheck source=bench/lib.sh
. "$SRCDIR/bench/lib.sh"

pairs=${PAIRS:-20000000}
sources=$SRCDIR/bench/measurement
flags=(-O2 -I"$SRCDIR" -I"$SRCDIR/include")
instr-cc --instr-functions=all "${flags[@]}" "$sources/batches.c" -o batches
instr-cc --instr-functions=all "${flags[@]}" "$sources/calls.c" -o probed
cc "${flags[@]}" -DCLOCKS "$sources/calls.c" -o clocks
cc "${flags[@]}" -pg "$sources/calls.c" -o peer

export INSTR_DIR=run
read -r plain _ throttled < <(./batches 2>/dev/null)
export INSTR_THROTTLE=off
read -r _ clocks probe < <(INSTR_BUFFER=memory ./batches 2>/dev/null)
read -r _ _ profiled < <(INSTR_MODE=profile ./batches 2>/dev/null)
rm -rf run*
figure "A call with two clock reads" "$clocks" ns
figure "A probed call, without the file" "$probe" ns
ratio "Probe alone / two clock reads" "$probe" "$clocks" "<= 1.2"
figure "A probed call in profile mode" "$profiled" ns
figure "A throttled call, beyond a plain one (goal: at most 1)" "$(calculate "$throttled - $plain")" ns

# per_pair COMMAND...: nanoseconds, for the whole process.
per_pair() {
    calculate "$(seconds "$@" "$pairs") * 1e9 / $pairs"
    rm -rf run
}

floors=() mapped=() buffered=() peers=()
for _ in 1 2 3; do
    floors+=("$(per_pair ./clocks)")
    mapped+=("$(per_pair env INSTR_BUFFER=mapped ./probed)")
    buffered+=("$(per_pair env INSTR_BUFFER=memory ./probed)")
    if command -v uftrace >/dev/null; then
        peers+=("$(per_pair uftrace record -d run ./peer)")
    fi
done
ours=$(median "${mapped[@]}")
figure "Two clock reads, whole process" "$(median "${floors[@]}")" ns
figure "A pair up to the closed trace, mapped file" "$ours" ns
figure "A pair up to the closed trace, memory and write" "$(median "${buffered[@]}")" ns
ratio "A pair / two clock reads" "$ours" "$(median "${floors[@]}")" "<= 2.2"
if [ ${#peers[@]} -gt 0 ]; then
    figure "A pair under uftrace record" "$(median "${peers[@]}")" ns
    ratio "uftrace record / a pair" "$(median "${peers[@]}")" "$ours" ">= 2.5"
else
    echo "uftrace is not installed: no comparison with it"
fi

for mode in trace profile; do
    small=$(INSTR_MODE=$mode peak_kib ./probed $((pairs / 10)))
    large=$(INSTR_MODE=$mode peak_kib ./probed "$pairs")
    rm -rf run*
    figure "Peak memory in $mode mode, sealing included" "$large" KiB
    ratio "That / the peak with a tenth of the events" "$large" "$small" "<= 1.1"
done
