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
    jq -r ".inputs[0] | $1" report.json | paste -sd' '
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
    [ -n "$1" ] && equals "$(printf %.5g "$1")" "$(printf %.5g "$2")"
}
