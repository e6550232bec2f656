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
    cell "$1" "$4" stage="$2" event="$3"
}
