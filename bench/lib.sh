# shellcheck shell=bash
# What the benchmarks share. Sourcing it moves to a scratch directory that goes at exit.
set -euo pipefail
# shellcheck source=tests/plugins.bash
. "$SRCDIR/tests/plugins.bash"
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

# has_release: whether there is a last release to compare with. That is the installation in $RELEASE,
# or else one that is built from git, once.
has_release() {
    local commit=714113b
    RELEASE=${RELEASE:-$BUILDDIR/release-$commit/build/stage}
    [ ! -x "$RELEASE/bin/instr" ] || return 0
    git -C "$SRCDIR" cat-file -e $commit 2>/dev/null || return
    echo "Building the last release, $commit" >&2
    mkdir -p "$BUILDDIR/release-$commit"
    git -C "$SRCDIR" archive $commit | tar -x -C "$BUILDDIR/release-$commit"
    MAKEFLAGS='' "$BUILDDIR/release-$commit/scripts/build" >"$BUILDDIR/release-$commit.log" 2>&1
}

# ours COMMAND..., released COMMAND...: runs it with that version's commands.
ours() {
    "$@"
}

released() {
    PATH=$RELEASE/bin:$PATH "$@"
}

# show LABEL UNIT GOAL: prints the array `figures`, by version. The goal, which may be empty, is for
# ours against the release's.
declare -A figures
show() {
    figure "$1" "${figures[ours]}" "$2"
    if [ -n "${figures[released]:-}" ]; then
        figure "  the last release" "${figures[released]}" "$2"
        [ -z "$3" ] || ratio "  against that" "${figures[ours]}" "${figures[released]}" "$3"
    fi
    if [ -n "${figures[scorep]:-}" ]; then
        figure "  Score-P" "${figures[scorep]}" "$2"
        ratio "  that against ours" "${figures[scorep]}" "${figures[ours]}" ">= 5"
    fi
    figures=()
}

# find_versions: sets the array `versions` to those of `ours` and `released` that work.
find_versions() {
    versions=(ours)
    ! has_release || versions+=(released)
}

# compare LABEL UNIT GOAL FUNCTION ARGUMENT...: the function gets a version first, and prints a figure
# last. Shows each version's median over $repeats alternating calls.
compare() {
    local version printed round
    local -A values=()
    for ((round = 0; round < ${repeats:-1}; round++)); do
        for version in "${versions[@]}"; do
            printed=$("$4" "$version" "${@:5}")
            [ -n "$printed" ] || { echo "$1: no figure for the version '$version'" >&2 && return 1; }
            values[$version]+=" ${printed##* }"
            rm -rf run
        done
    done
    for version in "${versions[@]}"; do
        # shellcheck disable=SC2086 # the values are words
        figures[$version]=$(median ${values[$version]})
    done
    show "$1" "$2" "$3"
}

# Score-P then traces into ./run, and keeps all events in memory until the end.
has_scorep() {
    export SCOREP_ENABLE_TRACING=true SCOREP_ENABLE_PROFILING=false SCOREP_TOTAL_MEMORY=2G \
        SCOREP_EXPERIMENT_DIRECTORY=run
    command -v scorep >/dev/null || { echo "scorep is not on the PATH: no comparison with it" && false; }
}
