#!/bin/bash
# Both levels of a memory run against Valgrind's DHAT, and their memory against the footprint.
. "$SRCDIR/bench/lib.sh"

source=$EXAMPLES/offload/kernels.c
if ! command -v valgrind >/dev/null || ! has_plugin clang; then
    echo "skipped: needs Valgrind and the LLVM plugin"
    exit 0
fi

# Valgrind may not read the DWARF 5 of a newer Clang.
instr-cc -O2 -gdwarf-4 --instr-memory "$source" -o probed
instr-cc -O2 -gdwarf-4 --instr-functions=none "$source" -o plain
arguments=(400)

bare() {
    INSTR_MODE=off "$@" ./plain "${arguments[@]}"
}

# level LEVEL COMMAND...
level() {
    rm -rf "$1"
    INSTR_MEMORY=$1 INSTR_DIR=$1 "${@:2}" ./probed "${arguments[@]}"
}

plain=() dhat=() first=() second=()
for _ in 1 2 3; do
    plain+=("$(bare seconds)")
    dhat+=("$(bare seconds valgrind --tool=dhat --dhat-out-file=dhat.json)")
    first+=("$(level footprint seconds)")
done
second+=("$(level full seconds)")

figure "five kernels, not measured" "$(median "${plain[@]}")" s
figure "under DHAT" "$(median "${dhat[@]}")" s
figure "footprints alone" "$(median "${first[@]}")" s
figure "with counts by address and dependences" "${second[0]}" s
ratio "DHAT / footprints alone" "$(median "${dhat[@]}")" "$(median "${first[@]}")" ">= 3"
figure "second level / first level" "$(calculate "${second[0]} / $(median "${first[@]}")")" x

# shadow_of RUN: all that the library mapped, at its peak.
shadow_of() {
    instr offload memory "$1" --format json | jq '.runs[0].shadow'
}

footprint=$(instr offload memory footprint --format json | jq '.regions[0].whole.touched')
figure "footprint" "$(calculate "$footprint / 2^20")" MiB
ratio "shadow / footprint, footprints alone" "$(shadow_of footprint)" "$footprint" "< 0.5"
ratio "growth of the resident set / footprint" \
    "($(level footprint peak_kib) - $(bare peak_kib)) * 1024" "$footprint" "< 0.5"
figure "shadow / footprint, second level" "$(calculate "$(shadow_of full) / $footprint")" x
