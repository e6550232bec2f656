# What the tests of memory runs share.
load ../helpers

export PROGRAMS=$SRCDIR/tests/footprint/programs

# Moves to the directory in which setup_file has built and run the programs.
setup() {
    need_plugin clang
    cd "$BATS_FILE_TMPDIR" || return
}

# measure NAME COMMAND...: leaves the run in NAME/, its output in NAME.out, its report in NAME.json.
measure() {
    local name=$1
    shift
    INSTR_DIR=$name timeout 120 "$@" >"$name.out" || echo "status $?" >>"$name.out"
    instr offload memory "$name" --format json >"$name.json"
}

# of RUN REGION EXPRESSION: the values of a jq expression for that region, on one line.
of() {
    jq -r --arg name "$2" ".regions[] | select(.name == \$name) | $3" "$1.json" |
        required "$3 of $2 in $1" | paste -sd' '
}

# bytes RUN REGION [WAY]: read, written, touched, in and out.
bytes() {
    of "$1" "$2" ".${3:-total} | .read, .written, .touched, .in, .out"
}

# figures RUN: all that both levels have.
figures() {
    jq -c '.regions[] | select(.kind != "inner loop") |
        [.name, .calls, .iterations, .total, .whole, .strides.same, .strides.unit]' "$1.json" | sort |
        required "regions in $1"
}

# judged RUN COUNT: that many functions are named after a dependence, and each has it.
judged() {
    local named='.regions[] | select(.name | test("^(independent|reduction|anti|carried|unknown)_"))'
    equals "$(jq -r "$named | select(.dependence as \$it | .name | startswith(\$it) | not) |
        \"\(.name) is \(.dependence)\"" "$1.json")" ""
    equals "$(jq "[$named] | length" "$1.json")" "$2"
}
