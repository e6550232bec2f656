# shellcheck shell=bash
# What the benchmarks share. Sourcing it moves to a scratch directory that goes at exit.
set -euo pipefail
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
cd "$scratch"

# calculate EXPRESSION
calculate() {
    awk "BEGIN { printf \"%.6g\\n\", $1 }"
}

# seconds COMMAND...: the wall time of one run. Its output is shown only if it fails.
seconds() {
    local start=$EPOCHREALTIME
    "$@" >"$scratch/command.log" 2>&1 || {
        cat "$scratch/command.log" >&2
        return 1
    }
    calculate "$EPOCHREALTIME - $start"
}

# peak_kib COMMAND...: the largest resident set of one run.
peak_kib() {
    /usr/bin/time -f %M -o "$scratch/peak" "$@" >/dev/null 2>&1
    cat "$scratch/peak"
}

# median NUMBER...
median() {
    printf '%s\n' "$@" | sort -g |
        awk '{ v[NR] = $1 } END { print (v[int((NR + 1) / 2)] + v[int(NR / 2) + 1]) / 2 }'
}

# figure LABEL VALUE UNIT
figure() {
    printf '%-58s %10.4g %s\n' "$1" "$2" "$3"
}

# ratio LABEL NUMERATOR DENOMINATOR GOAL [SECOND_GOAL], where a goal is like "<= 1.2".
ratio() {
    local value verdict=missed
    value=$(calculate "$2 / $3")
    [ "$(calculate "($value $4 && $value ${5:-$4})")" = 0 ] || verdict=met
    figure "$1" "$value" "x   goal $4${5:+ and $5}: $verdict"
}
