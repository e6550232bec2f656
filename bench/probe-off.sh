#!/bin/bash
# What a switched-off probe adds to the calls of short functions, with each plugin.
# shellcheck source=bench/lib.sh
. "$SRCDIR/bench/lib.sh"

find_versions

# call PROGRAM: its nanoseconds.
call() {
    median "$("$1" 2>/dev/null)" "$("$1" 2>/dev/null)" "$("$1" 2>/dev/null)"
}

for family in clang gcc; do
    if ! has_plugin $family; then
        echo "skipped: this build has no plugin for $family"
        continue
    fi
    compile=(instr-cc --instr-compiler="$family" -O2 -fexceptions -I"$SRCDIR" "$SRCDIR/bench/probe-off.c")
    "${compile[@]}" --instr-functions=none -o plain
    plain=$(call ./plain)
    for version in "${versions[@]}"; do
        $version "${compile[@]}" --instr-functions=all -o probed
        figures[$version]=$(calculate "$(call ./probed) - $plain")
    done
    figure "$family: a plain call" "$plain" ns
    added=${figures[ours]}
    show "$family: added to it when throttled" ns ""
    ratio "$family: against 1 ns" "$added" 1 "<= 1"
done
