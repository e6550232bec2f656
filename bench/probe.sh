#!/bin/bash
# The cost of an enter/exit pair, beside two bare clock reads, the last release, Score-P and uftrace.
# shellcheck source=bench/lib.sh
. "$SRCDIR/bench/lib.sh"

pairs=${PAIRS:-32000000}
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

declare -A goals=(["uftrace record"]=">= 2.5" [Score-P]=">= 5") others=() # the command of each
! command -v uftrace >/dev/null || others["uftrace record"]="uftrace record -d run ./peer"
if has_release; then
    released instr-cc --instr-functions=all "${flags[@]}" "$sources/calls.c" -o old
    others["the last release"]=./old
fi
if has_scorep; then
    scorep --mpp=none --thread=none gcc "${flags[@]}" "$sources/calls.c" -o scored
    others[Score-P]=./scored
fi

# per_pair_of COMMAND...: the median of five. The first run is left out, since a virtual machine may
# have to get the memory for the file's pages from its host.
per_pair_of() {
    local times=()
    for _ in 1 2 3 4 5 6; do
        times+=("$(per_pair "$@")")
    done
    median "${times[@]:1}"
}

floor=$(per_pair_of ./clocks)
mapped=$(per_pair_of env INSTR_BUFFER=mapped ./probed)
figure "Two clock reads, whole process" "$floor" ns
figure "A pair up to the closed trace, mapped buffers" "$mapped" ns
ratio "  against two clock reads" "$mapped" "$floor" "<= 1.4"
figure "A pair up to the closed trace, memory buffers" "$(per_pair_of env INSTR_BUFFER=memory ./probed)" ns
for name in "${!others[@]}"; do
    # shellcheck disable=SC2086 # a command is words
    theirs=$(per_pair_of ${others[$name]})
    figure "A pair under $name" "$theirs" ns
    [ -z "${goals[$name]:-}" ] || ratio "  against ours" "$theirs" "$mapped" "${goals[$name]}"
done

for mode in trace profile; do
    small=$(INSTR_MODE=$mode peak_kib ./probed $((pairs / 10)))
    large=$(INSTR_MODE=$mode peak_kib ./probed "$pairs")
    rm -rf run*
    figure "Peak memory in $mode mode, sealing included" "$large" KiB
    ratio "That / the peak with a tenth of the events" "$large" "$small" "<= 1.1"
done
