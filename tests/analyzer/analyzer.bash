# What the analyzer's tests share.
setup() {
    cd "$BATS_TEST_TMPDIR" || return
}

# look TRACE [OPTION...]: leaves result.cubex, findings.json and values.csv.
look() {
    pattern-analyzer "$@" -o result.cubex --json >findings.json
    instr dump result.cubex --csv >values.csv
}

# scripted [OPTION...]: analyses the trace whose script is on stdin. See script.h.
scripted() {
    rm -rf run
    "$BUILDDIR/tests/analyzer/write-trace" run
    look run "$@"
}

in_milliseconds() {
    awk '{ printf "%g\n", int($1 * 1e6 + 0.5) / 1e3 }'
}

# ms METRIC [CALLPATH_REGEX [RANK [THREAD]]]: a total of values.csv, in milliseconds.
ms() {
    total values.csv "$@" | in_milliseconds
}

ms_or_zero() {
    total_or_zero values.csv "$@" | in_milliseconds
}

# found FILTER: a part of findings.json.
found() {
    jq -r "$1" findings.json | required "$1"
}

# member NAME FILTER: a part of one of the result's extra members.
member() {
    tar -xOf result.cubex "instr.$1.json" | jq -rc "$2" | required "$2 in $1"
}

# There may be none.
notes() {
    jq -r '.notes[].text' findings.json || stop_test "findings.json has no list of notes"
}
