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
    if [ -n "${TEST_ALL_SHARED:-}" ] || ((${BATS_TEST_NUMBER:-1} % 6 == 0)); then
        same_when_shared 3 run "$@"
    fi
}

# same_when_shared PROCESSES TRACE [OPTION...]: after `look`, so many get the same bytes.
same_when_shared() {
    [ -e "$STAGE_LIB/exchange-mpich.so" ] || return 0
    LSAN_OPTIONS=detect_leaks=0 timeout 120 "$MPICH_MPIRUN" -n "$1" pattern-analyzer "${@:2}" \
        --all-processes -o shared.cubex --json >shared.json </dev/null
    cmp findings.json shared.json
    cmp result.cubex shared.cubex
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

need_plain_memory() {
    ! grep -q __asan_init "$(command -v pattern-analyzer)" ||
        skip "the address sanitizer changes how much memory is used"
}
