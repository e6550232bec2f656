# What the tests of events, the summary, allocations and PETSc share.
# shellcheck disable=SC2034
HERE=$SRCDIR/tests/user

# measure DIR COMMAND...: leaves DIR.out, DIR.err and DIR/values.csv, in either mode.
measure() {
    INSTR_DIR=$1 timeout -k 5 120 "${@:2}" >"$1.out" 2>"$1.err" </dev/null || {
        cat "$1.out" "$1.err"
        return 1
    }
    if [ -e "$1/profile.cubex" ]; then
        instr dump "$1/profile.cubex" --csv >"$1/values.csv"
    else
        analyse "$1"
    fi
}

# figure CSV STAGE EVENT COLUMN: one cell of a summary.
figure() {
    awk -F, -v stage="$2" -v event="$3" -v name="$4" '
        $1 == "kind" { for (i = 1; i <= NF; i++) column[$i] = i }
        $2 == stage && $3 == event { print $(column[name]) }' "$1"
}
