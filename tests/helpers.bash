# What the bats files share. Note that bats ignores a failing `! command` and a failing left
# side of `&&`: use `refute`, and one assertion a line.
bats_require_minimum_version 1.5.0
# shellcheck source=tests/plugins.bash
. "$SRCDIR/tests/plugins.bash"

# Waiting threads and ranks sleep, so that planted waits stay true on few cores.
export OMP_WAIT_POLICY=passive KMP_BLOCKTIME=0 OMPI_MCA_mpi_yield_when_idle=1

# Bats 1.8 takes a skip in setup_file for a failure. This one skips each test of the file.
if [ -z "${BATS_TEST_NAME:-}" ]; then
    skip() {
        sed -n 's/^@test "\(.*\)" {$/\1/p' "$BATS_TEST_FILENAME" |
            REASON=$1 awk '{ print "ok", NR, $0, "# skip", ENVIRON["REASON"] }' >&3
        trap - ERR EXIT
        exit 0
    }
fi

# stop_test MESSAGE: fails the test from anywhere. A status would be lost in `equals "$(...)"` or in
# a pipe, and turned round by `refute`, so this signals the test's own shell.
trap 'exit 1' USR1
stop_test() {
    local frame # Bats itself names the command before, which is the last that ended
    for frame in "${!BASH_LINENO[@]}"; do
        [[ ${BASH_SOURCE[frame + 1]:-} != *.src ]] || echo "(stopped in line ${BASH_LINENO[frame]} of the test file)" >&2
    done
    echo "$1" >&2
    kill -USR1 $$
    exit 1
}

# required WHAT: copies its input, and stops the test if that is empty or has a line "null".
required() {
    local text
    text=$(cat)
    [[ -n $text && $'\n'$text$'\n' != *$'\n'null$'\n'* ]] || stop_test "not found: $1"
    printf '%s\n' "$text"
}

need_shared() {
    [ -d "$SHARED" ] || skip "the shared material is not beside the checkout"
}

need_command() {
    command -v "$1" >/dev/null || skip "$1 is not installed"
}

# need_library NAME: a runtime library that configure may have left out.
need_library() {
    [ -e "$STAGE_LIB/$1" ] || skip "this build has no $1"
}

# need_plugin [clang|gcc]: a plugin for that family of compilers, or for either.
need_plugin() {
    has_plugin "$@" || skip "this build has no plugin for ${1:-a compiler}"
}

need_flang() {
    local banner
    need_plugin clang
    banner=$(instr-fc --instr-compiler=flang --version) || skip "Flang is not installed"
    [[ $banner != *'version 16.'* ]] || skip "Flang 16 writes no line tables"
}

# refute COMMAND...: it answers no, with status 1. A missing command or file is no answer.
refute() {
    local answer=0
    "$@" || answer=$?
    [ $answer = 1 ] || {
        echo "gave status $answer, not 1: $*"
        return 1
    }
}

# contains TEXT PART
contains() {
    [ -n "$2" ] || stop_test "contains: there is nothing to look for"
    [[ $1 == *"$2"* ]] || {
        printf 'expected to find: %s\nin: %s\n' "$2" "$1"
        return 1
    }
}

# equals GOT WANTED
equals() {
    [ "$1" = "$2" ] || {
        printf 'got: %s\nexpected: %s\n' "$1" "$2"
        return 1
    }
}

# numbers WORD...: awk and printf would take "", "null" or a message for 0.
numbers() {
    local word
    for word; do
        [[ $word =~ ^[-+]?([0-9]+\.?[0-9]*|\.[0-9]+)([eE][-+]?[0-9]+)?$ ]] || stop_test "not a number: '$word'"
    done
}

# between GOT LOW HIGH
between() {
    numbers "$1" "$2" "$3"
    awk -v got="$1" -v low="$2" -v high="$3" 'BEGIN { exit !(got + 0 >= low && got + 0 <= high) }' || {
        echo "got $1, expected $2 to $3"
        return 1
    }
}

# near GOT WANTED [PERCENT]: the same to ten digits, or within that share.
near() {
    local low high
    numbers "$2"
    read -r low high < <(awk -v wanted="$2" -v percent="${3:-1e-8}" 'BEGIN {
        slack = (wanted < 0 ? -wanted : wanted) * percent / 100
        printf "%.17g %.17g\n", wanted - slack, wanted + slack }')
    between "$1" "$low" "$high"
}

# Stops what scripts/test runs beside the tests, for a few seconds.
quiet_machine() {
    local groups
    read -ra groups <<<"${TEST_BYSTANDERS:-}"
    ((${#groups[@]})) || return 0
    kill -STOP -- "${groups[@]}" 2>/dev/null || true # some may have ended
    setsid -f bash -c 'sleep 6; kill -CONT -- "$@"' - "${groups[@]}" </dev/null &>/dev/null 3>&- 4>&-
}

# timing_near GOT WANTED [PERCENT]: within 10%, unless told otherwise, for a value that this test
# has just measured with a real clock. A busy machine can stretch any sleep, so a test that fails
# here, and only here, starts again on a quiet machine, at most twice. scripts/test lists each retry.
timing_near() {
    near "$1" "$2" "${3:-10}" && return
    export BATS_TEST_RETRIES=2
    quiet_machine
    [ "${BATS_TEST_TRY_NUMBER:-1}" -gt 2 ] ||
        echo "# RETRY $BATS_TEST_DESCRIPTION: measured $1, expected $2 within ${3:-10}%" >&3
    return 1
}

# Tells a test that it must measure anew what setup_file has measured.
is_retry() {
    [ "${BATS_TEST_TRY_NUMBER:-1}" -gt 1 ]
}

# For a test that runs one of our commands under mpirun. MPI leaks, from modules that it has
# unloaded, so no suppression can name them.
allow_leaks_of_mpi() {
    export LSAN_OPTIONS=detect_leaks=0
}

valid_trace() {
    otf2-print -Werror --silent "$1/trace.otf2" >/dev/null
}

# analyse DIR: checks the trace, and leaves DIR/findings.txt and DIR/values.csv.
analyse() {
    valid_trace "$1" &&
        pattern-analyzer "$1" >"$1/findings.txt" &&
        instr dump "$1/analysis.cubex" --csv >"$1/values.csv"
}

# survey_dump CSV METRIC [CALLPATH_REGEX [RANK [THREAD]]]: prints the sum of the matching rows, and
# how many rows match in all that, in the metric, and in the place.
survey_dump() {
    [ "$(head -n 1 "$1")" = metric,callpath,rank,thread,value ] || stop_test "$1 is not a dump"
    PATTERN=${3:-} awk -F, -v metric="$2" -v rank="${4:-}" -v thread="${5:-}" '
        $1 == metric { of_metric++ }
        NR > 1 && (rank == "" || $(NF - 2) == rank) && (thread == "" || $(NF - 1) == thread) {
            path = substr($0, length($1) + 2)
            sub(/,[^,]*,[^,]*,[^,]*$/, "", path)
            gsub(/^"|"$/, "", path)
            if (path !~ ENVIRON["PATTERN"])
                next
            at_place++
            if ($1 == metric) {
                rows++
                sum += $NF
            }
        }
        END { printf "%.15g %d %d %d\n", sum, rows, of_metric, at_place }' "$1" ||
        stop_test "cannot search $1 for '${3:-}'"
}

# total CSV METRIC [CALLPATH_REGEX [RANK [THREAD]]]: the sum of the matching rows of a dump. Stops
# the test if there is none. A dump leaves out zeros: for those, see total_or_zero and no_path.
total() {
    local sum rows
    read -r sum rows _ <<<"$(survey_dump "$@")"
    ((rows)) || stop_test "$1 has no $2 at '${3:-}'${4:+, rank $4}${5:+, thread $5}"
    echo "$sum"
}

# total_or_zero: as total, for a value that may be zero. The metric must be one of instr's own or
# occur in the dump, and that rank and thread must have some value on such a call path.
total_or_zero() {
    local sum of_metric at_place
    read -r sum _ of_metric at_place <<<"$(survey_dump "$@")"
    ((of_metric)) || grep -Fqx "metric $2" "$SRCDIR/tests/product/interface.txt" ||
        stop_test "there is no metric $2"
    ((at_place)) || stop_test "$1 has nothing at '${3:-}'${4:+, rank $4}${5:+, thread $5}"
    echo "$sum"
}

# no_path CSV CALLPATH_REGEX [RANK [THREAD]]: the dump has values, but none of any metric there.
no_path() {
    local at_place
    [ "$(wc -l <"$1")" -gt 1 ] || stop_test "$1 has no values"
    read -r _ _ _ at_place <<<"$(survey_dump "$1" '' "${@:2}")"
    [ "$at_place" = 0 ] || {
        echo "$1 has $at_place values at '$2'${3:+, rank $3}${4:+, thread $4}"
        return 1
    }
}

# cell CSV COLUMN [KEY_COLUMN=VALUE]...: that column of the rows with those values. The header is
# the first line with COLUMN in it. Stops the test if a column is missing, or no row matches.
cell() {
    KEYS=$(printf '%s\n' "${@:3}") awk -F, -v name="$2" '
        !(name in at) { split("", at); for (i = 1; i <= NF; i++) at[$i] = i; next }
        {
            for (k = split(ENVIRON["KEYS"], keys, "\n"); k > 0; k--) {
                key = substr(keys[k], 1, index(keys[k], "=") - 1)
                if (!(key in at) || key "=" $at[key] != keys[k])
                    next
            }
            print $at[name]
            rows++
        }
        END { exit !rows }' "$1" || stop_test "$1 has no $2 for: ${*:3}"
}

# line_of FILE TEXT
line_of() {
    grep -n -F "$2" "$1" | cut -d: -f1 | required "'$2' in $1"
}

THREAD_SANITIZER=(gcc -std=gnu11 -D_GNU_SOURCE -O0 -g1 -fsanitize=thread -pthread
    -I"$SRCDIR" -I"$SRCDIR/include" -I"$BUILDDIR")

# compile_with_thread_sanitizer FLAGS SOURCE...: leaves their objects in objects/.
# Run the program under `setarch -R`: newer kernels place memory where the sanitizer cannot follow.
compile_with_thread_sanitizer() {
    local flags
    read -ra flags <<<"$1"
    need_command gcc
    echo 'int main(void) { return 0; }' >empty.c
    { "${THREAD_SANITIZER[@]}" empty.c -o empty && setarch -R ./empty; } || skip "ThreadSanitizer does not work here"
    export TSAN_OPTIONS="atexit_sleep_ms=0 halt_on_error=1"
    mkdir objects
    printf '%s\n' "${@:2}" | awk '{ print; print "-oobjects/" NR ".o" }' |
        xargs -d '\n' -n 2 -P "$(nproc)" "${THREAD_SANITIZER[@]}" "${flags[@]}" -c
}

# build_with_thread_sanitizer ARGUMENT...: compiles them together with the measurement's own source.
build_with_thread_sanitizer() {
    compile_with_thread_sanitizer -O1 \
        "$SRCDIR"/measurement/{interpose,process,record,sampling}/*.c \
        "$SRCDIR/tests/measurement/no_counters.c" "$SRCDIR"/trace/{format,windows,write}/*.c \
        "$SRCDIR"/common/{alloc,clock,entries,error,filter,growth,input,install,launcher,lines}.c \
        "$SRCDIR"/common/{lock,map,next_symbol,path,ranges,streams,suggest,text,utf8,variables,vec}.c
    "${THREAD_SANITIZER[@]}" -O1 objects/*.o "$@"
}
