load ../helpers

HERE=$BATS_TEST_DIRNAME

need_lines() {
    grep -q 'define HAVE_LIBDW' "$BUILDDIR/config.h" || skip "this build has no libdw"
}

# sampled RESULT COLUMN VALUE: the seconds of the rows with that line (2), function (3) or binary
# (4), or nothing. The result must have some samples.
sampled() {
    instr report "$1" --lines --format csv | tail -n +2 | required "samples in $1" |
        awk -F, -v column="$2" -v value="$3" '
            { sub(/.*\//, "", $4) }
            value == "" || $column == value { sum += $NF }
            END { print sum }'
}

# seconds_in RESULT COLUMN VALUE: the same, where there must be such a row.
seconds_in() {
    sampled "$@" | required "samples of '$3' in $1"
}

# seconds_on RESULT MARK: those of the line of shares.c that has the comment MARK.
seconds_on() {
    seconds_in "$1" 2 "$(line_of "$HERE/shares.c" "/* $2 */")"
}

# no_samples_on RESULT MARK
no_samples_on() {
    equals "$(sampled "$1" 2 "$(line_of "$HERE/shares.c" "/* $2 */")")" ""
}

# json EXPRESSION: evaluates JavaScript with the JSON on stdin as `it`.
json() {
    node -p "const it = JSON.parse(fs.readFileSync(0)); String(($1) ?? null)" | required "$1"
}
