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

# ms METRIC [CALLPATH_REGEX [RANK [THREAD]]]: a sum from values.csv, in milliseconds.
ms() {
    awk -v seconds="$(total values.csv "$@")" 'BEGIN { printf "%g\n", int(seconds * 1e6 + 0.5) / 1e3 }'
}

# found FILTER: a part of findings.json.
found() {
    jq -r "$1" findings.json
}

# member NAME FILTER: a part of one of the result's extra members.
member() {
    tar -xOf result.cubex "instr.$1.json" | jq -rc "$2"
}

notes() {
    found '.notes[].text'
}
