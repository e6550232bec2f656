load ../helpers

HERE=$BATS_TEST_DIRNAME

need_lines() {
    grep -q 'define HAVE_LIBDW' "$BUILDDIR/config.h" || skip "this build has no libdw"
}

# seconds_in RESULT COLUMN VALUE: the sampled seconds of the rows with that line (2), function (3)
# or binary (4).
seconds_in() {
    instr report "$1" --lines --format csv |
        awk -F, -v column="$2" -v value="$3" '
            { sub(/.*\//, "", $4) }
            NR > 1 && (value == "" || $column == value) { sum += $NF }
            END { print sum + 0 }'
}

# seconds_on RESULT MARK: those of the line of shares.c that has the comment MARK.
seconds_on() {
    seconds_in "$1" 2 "$(grep -n "/\* $2 \*/" "$HERE/shares.c" | cut -d: -f1)"
}

# json EXPRESSION: evaluates JavaScript with the JSON on stdin as `it`.
json() {
    node -p "const it = JSON.parse(fs.readFileSync(0)); String($1)"
}
