# shellcheck shell=bash
load ../helpers

export ROUND=$SRCDIR/tests/product/stored/round-1.target

setup() {
    need_command jq
    cd "$BATS_TEST_TMPDIR" || return
}

# profile FILE [COMMAND] <LINES: see make-profile.c.
profile() {
    "$BUILDDIR/tests/offload/make-profile" "$@"
}

# offload ARGUMENT...: leaves report.json.
offload() {
    instr offload "$@" --format json >report.json
}

# report FILTER: of the first input.
report() {
    jq -r ".inputs[0] | $1" report.json | required "$1" | paste -sd' '
}

# row NAME FILTER: of the projection.
row() {
    report ".projection[] | select(.name == \"$1\") | $2"
}

# candidate NAME FILTER
candidate() {
    report ".candidates[] | select(.name == \"$1\") | $2"
}

# exactly GOT WANTED: to five digits.
exactly() {
    numbers "$1" "$2"
    equals "$(printf %.5g "$1")" "$(printf %.5g "$2")"
}

# memory_run DIR COMMAND [LEVEL] <LINES: a run of one process. A line describes a function and its
# loop: NAME CALLS, then for each call OPERATIONS IN OUT ITERATIONS SPAN, then DEPENDENCE.
memory_run() {
    mkdir -p "$1"
    jq -cnR --arg command "$2" --arg level "${3:-full}" '
        {record: "process", format: "instr-memory", version: 1, program: "app", $command},
        ([inputs | split(" ") | map(tonumber? // .)] | to_entries[] | .key as $i |
            .value as [$name, $calls, $work, $in, $out, $iterations, $span, $dependence] |
            [1, $in + $out, $work, $work, $in, $out, $in + $out, $in, $out] as $one |
            {record: "region", file: "", line: 0, function: "", in_team: false, $calls,
             iterations: 0, math_calls: 0, unseen_calls: 0, strides: [0, $calls, 0, 0],
             total: ($one | map(. * $calls)), whole: $one, largest: $one, first_calls: [$one],
             span: ($span * $calls), dependence: "unknown", needs_private: false, hot: []} |
            . + {id: (2 * $i), name: "loop @\($name).c:1", kind: "loop", function: $name,
                 iterations: ($iterations * $calls), $dependence,
                 cause: {variable: "x", file: "\($name).c", line: 2}},
            . + {id: (2 * $i + 1), $name, kind: "function", main_loop: (2 * $i)}),
        {record: "end", $level, shadow: 0}' >"$1/memory.jsonl"
}
