#!/bin/bash
# What a switched-off probe adds to a call, with each plugin.
# shellcheck source=bench/lib.sh
. "$SRCDIR/bench/lib.sh"

for pair in clang:instr_llvm.so gcc:instr_gcc.so; do
    family=${pair%:*}
    if [ ! -e "$STAGE_LIB/${pair#*:}" ]; then
        echo "skipped: this build has no plugin for $family"
        continue
    fi
    for functions in none all; do
        instr-cc --instr-compiler="$family" --instr-functions=$functions -O2 -I"$SRCDIR" \
            "$SRCDIR/bench/probe-off.c" -o $functions
    done
    plain=() throttled=()
    for _ in 1 2 3; do
        plain+=("$(./none 2>/dev/null)")
        throttled+=("$(./all 2>/dev/null)")
    done
    figure "$family: a plain call" "$(median "${plain[@]}")" ns
    figure "$family: a throttled call" "$(median "${throttled[@]}")" ns
    ratio "$family: the difference, against 1 ns" \
        "$(calculate "$(median "${throttled[@]}") - $(median "${plain[@]}")")" 1 "<= 1"
done
