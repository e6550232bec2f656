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

# show LABEL UNIT GOAL OURS [RELEASED]: the goal, which may be empty, is for their ratio.
show() {
    figure "$1" "$4" "$2"
    [ $# -lt 5 ] || figure "  the last release" "$5" "$2"
    [ $# -lt 5 ] || [ -z "$3" ] || ratio "  against that" "$4" "$5" "$3"
}

# find_versions: sets the array `versions` to those of the two functions above that work.
find_versions() {
    versions=(ours)
    ! has_release || versions+=(released)
}

# Score-P then traces into ./run, and keeps all events in memory until the end.
has_scorep() {
    export SCOREP_ENABLE_TRACING=true SCOREP_ENABLE_PROFILING=false SCOREP_TOTAL_MEMORY=2G \
        SCOREP_EXPERIMENT_DIRECTORY=run
    command -v scorep >/dev/null || { echo "scorep is not on the PATH: no comparison with it" && false; }
}
