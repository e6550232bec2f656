# What the bats files share. Note that bats ignores a failing `! command` and a failing left
# side of `&&`: use `refute`, and one assertion a line.
bats_require_minimum_version 1.5.0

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

need_shared() {
    [ -d "$SHARED" ] || skip "the shared material is not beside the checkout"
}

need_command() {
    command -v "$1" >/dev/null || skip "$1 is not installed"
}

# need_library NAME: a runtime library or plugin that configure may have left out.
need_library() {
    [ -e "$STAGE_LIB/$1" ] || skip "this build has no $1"
}

refute() {
    if "$@"; then
        echo "succeeded, but should not: $*"
        return 1
    fi
}

# contains TEXT PART
contains() {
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

# between GOT LOW HIGH
between() {
    awk -v got="$1" -v low="$2" -v high="$3" \
        'BEGIN { exit !(got != "" && got + 0 >= low && got + 0 <= high) }' || {
        echo "got $1, expected $2 to $3"
        return 1
    }
}

# near GOT WANTED [PERCENT]: the same to ten digits, or within that share.
near() {
    local low high
    read -r low high < <(awk -v wanted="$2" -v percent="${3:-1e-8}" 'BEGIN {
        slack = (wanted < 0 ? -wanted : wanted) * percent / 100
        printf "%.17g %.17g\n", wanted - slack, wanted + slack }')
    between "$1" "$low" "$high"
}

# timing_near GOT WANTED [PERCENT]: within 10%, unless told otherwise, for a value that this test
# has just measured with a real clock. A busy machine can stretch any sleep, so a test that fails
# here, and only here, starts again, at most twice. scripts/test lists each retry.
timing_near() {
    near "$1" "$2" "${3:-10}" && return
    export BATS_TEST_RETRIES=2
    [ "${BATS_TEST_TRY_NUMBER:-1}" -gt 2 ] ||
        echo "# RETRY $BATS_TEST_DESCRIPTION: measured $1, expected $2 within ${3:-10}%" >&3
    return 1
}

# Tells a test that it must measure anew what setup_file has measured.
is_retry() {
    [ "${BATS_TEST_TRY_NUMBER:-1}" -gt 1 ]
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

# total CSV METRIC [CALLPATH_REGEX [RANK [THREAD]]]: the sum of the matching rows of a dump.
total() {
    PATTERN=${3:-} awk -F, -v metric="$2" -v rank="${4:-}" -v thread="${5:-}" '
        $1 == metric && (rank == "" || $(NF - 2) == rank) && (thread == "" || $(NF - 1) == thread) {
            path = substr($0, length($1) + 2)
            sub(/,[^,]*,[^,]*,[^,]*$/, "", path)
            gsub(/^"|"$/, "", path)
            if (path ~ ENVIRON["PATTERN"])
                sum += $NF
        }
        END { printf "%.15g\n", sum }' "$1"
}

# build_with_thread_sanitizer ARGUMENT...: compiles them together with the measurement's own source.
# Run the result under `setarch -R`: newer kernels place memory where the sanitizer cannot follow.
build_with_thread_sanitizer() {
    local compiler=(gcc -std=gnu11 -D_GNU_SOURCE -O1 -g -fsanitize=thread -pthread)
    need_command gcc
    echo 'int main(void) { return 0; }' >empty.c
    { "${compiler[@]}" empty.c -o empty && setarch -R ./empty; } || skip "ThreadSanitizer does not work here"
    export TSAN_OPTIONS="atexit_sleep_ms=0 halt_on_error=1"
    "${compiler[@]}" -I"$SRCDIR" -I"$SRCDIR/include" -I"$BUILDDIR" \
        "$SRCDIR"/measurement/{interpose,process,record,sampling}/*.c \
        "$SRCDIR/tests/measurement/no_counters.c" "$SRCDIR"/trace/{format,write}/*.c \
        "$SRCDIR"/common/{alloc,clock,error,filter,growth,input,install,launcher,lines,lock,map,path,process,suggest,text,variables,vec}.c \
        "$@"
}
