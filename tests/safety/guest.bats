# The program behaves as it does without us.
# shellcheck disable=SC2154 # bats sets stderr
load safety

setup_file() {
    cd "$BATS_FILE_TMPDIR" || return
    # The program's own symbols are bound at the start, so that all stack that is used is ours.
    local build=(-O2 -D_GNU_SOURCE -pthread "$PROGRAMS/guest.c" -lm "-Wl,-z,now")
    instr-cc "${build[@]}" -o guest
    gcc -I"$SRCDIR/include" "${build[@]}" -o plain
    [ ! -e "$STAGE_LIB/libinstr-hooks.so" ] || instr-cc --instr-probes=hooks "${build[@]}" -o hooked
    PATH=$PWD:$PATH
}

unsanitized() {
    refute grep -q __asan_init "$STAGE_LIB/libinstr.so" >/dev/null || skip "$1"
}

# with_allocator LIBRARY
with_allocator() {
    unsanitized "AddressSanitizer is an allocator itself"
    gcc -O2 -pthread "$PROGRAMS/allocates.c" -o linked -Wl,--no-as-needed "-l:$1" 2>/dev/null || skip "$1 is not installed"
    gcc -O2 -pthread "$PROGRAMS/allocates.c" -o bare
    instr-cc -O2 -pthread "$PROGRAMS/allocates.c" -o rebuilt
    instr-cc -O2 -pthread "$PROGRAMS/allocates.c" -o rebuilt-linked -Wl,--no-as-needed "-l:$1"
    local counting number=0 command
    for counting in off on; do
        for command in ./rebuilt-linked "env LD_PRELOAD=$1 ./rebuilt" "instr run -- ./linked" \
            "env LD_PRELOAD=$1 instr run -- ./bare" "instr run -- ./rebuilt-linked"; do
            number=$((number + 1))
            # shellcheck disable=SC2086 # several words
            INSTR_MALLOC=$counting INSTR_DIR=run-$number run -0 --separate-stderr timeout 20 $command
            equals "$output" 8004000
            inspect run-$number
            equals "$(visits '(main;)?pthread_create')" 4
        done
    done
}

@test "a program with jemalloc runs and is measured: linked, preloaded, under instr run" {
    with_allocator libjemalloc.so.2
}

@test "so is one with tcmalloc" {
    with_allocator libtcmalloc_minimal.so.4
}

@test "so is one with mimalloc" {
    with_allocator libmimalloc.so.2
}

@test "so is one whose own malloc has probes and takes a mutex" {
    unsanitized "AddressSanitizer is an allocator itself"
    instr-cc -O2 -pthread -DOWN_ALLOCATOR "$PROGRAMS/allocates.c" -o own
    INSTR_MODE=off run -0 timeout 20 ./own
    equals "$output" 8004000
    INSTR_THROTTLE=off INSTR_DIR=run run -0 --separate-stderr timeout 20 ./own
    equals "$output" 8004000
    inspect run
    equals "$(visits '.*churn;(calloc;)?classify')" 8000
}

@test "a plain library's resolver may call what we wrap, before we are relocated" {
    unsanitized "the sanitizer's own wrappers are not ready then"
    gcc -O2 -shared -fPIC "$PROGRAMS/early.c" -o libearly.so
    echo 'int early(void); int main(void) { return early(); }' >main.c
    local link=(main.c -L. -learly "-Wl,-rpath,$PWD")
    gcc "${link[@]}" -o bare
    instr-cc "${link[@]}" -o rebuilt
    run -42 ./bare
    INSTR_DIR=run run -42 ./rebuilt
    inspect run
    equals "$(visits main)" 1
    INSTR_MALLOC=on run -42 instr run -- ./bare
}

@test "no event, warning or change of chunk takes 1 KiB of the program's stack" {
    unsanitized "the sanitizer's frames are larger"
    printf 'SCOREP_REGION_NAMES_BEGIN\nEXCLUDE *a*b*\nSCOREP_REGION_NAMES_END\n' >filter
    local setting scenario program
    for program in guest hooked; do
        command -v $program >/dev/null || continue
        for setting in INSTR_THROTTLE=off INSTR_INFO=on INSTR_MODE=profile INSTR_BUFFER=memory \
            INSTR_FILTER=filter INSTR_LOG_TRACE=on INSTR_METRICS=page-faults,perf::task-clock \
            "INSTR_MAX_SIZE=100k INSTR_THROTTLE=off" INSTR_MALLOC=on; do
            for scenario in stack first-stack; do
                # Counters are read in place where the stack is known to be deep.
                [[ $scenario/$setting != first-stack/INSTR_METRICS* ]] || continue
                echo "$program $scenario with $setting"
                # shellcheck disable=SC2086 # several words
                run -0 --separate-stderr env $setting $program $scenario
                between "$output" 100 1023
            done
        done
    done
}

@test "floating-point flags and traps, signals, children and descriptors are as without us" {
    local setting
    plain state >expected </dev/null
    for setting in INSTR_THROTTLE=off INSTR_MODE=profile INSTR_BUFFER=memory INSTR_INFO=on \
        INSTR_LOG_TRACE=on INSTR_MALLOC=on INSTR_SAMPLE=1000 INSTR_METRICS=task-clock; do
        env $setting guest state >measured </dev/null
        diff expected measured
    done
}

@test "the keeper holds none of the program's descriptors" {
    INSTR_BUFFER=memory INSTR_DIR=run run -0 guest pipe
    refute contains "$output" SIGKILL
    inspect run
}

@test "our messages never reach a file that has taken the place of a stream" {
    INSTR_SUMMARY=text INSTR_INFO=on INSTR_LOG_TRACE=on INSTR_DIR=run guest streams
    equals "$(cat results table)" own
    inspect run
    contains "$(fact note)" "found no open stage"
}

@test "nor do they raise SIGPIPE or SIGXFSZ" {
    {
        INSTR_LOG_TRACE=on INSTR_DIR=piped env --default-signal=PIPE guest reader 2>&1
        echo $? >status
    } | {
        exec <&-
        touch reader-gone
    }
    equals "$(cat status)" 0
    inspect piped

    truncate -s 4M log
    (ulimit -f 4096 && INSTR_DIR=limited guest reader 2>>log)
    equals "$(stat -c %s log)" 4194304
    inspect limited
}

@test "a program that takes over our descriptors gets none of our bytes, and the trace is whole" {
    ulimit -n 256
    local buffer
    for buffer in mapped memory; do
        INSTR_THROTTLE=off INSTR_BUFFER=$buffer INSTR_DIR=$buffer guest descriptors
        [ ! -s results ]
        instr recover $buffer
        inspect $buffer
        equals "$(visits '.*work') $(fact ending)" "80000 1 code 0"
    done
}

@test "a daemon's parent ends in good order, and the daemon gets a run of its own" {
    guest daemon
    await instr-guest-1/trace.otf2
    inspect instr-guest-1
    equals "$(visits '.*work') $(fact ending)" "1 1 code 0"
    local tries anchor
    for ((tries = 0; tries < 200; tries++)); do
        anchor=$(find . -name trace.otf2 ! -path ./instr-guest-1/trace.otf2)
        [ -z "$anchor" ] || break
        sleep 0.05
    done
    inspect "$(dirname "$anchor")"
    equals "$(visits '.*work') $(fact ending)" "2 1 code 0"
}

# unloads OPTION...: each of two plugins that get the same address has its own names.
unloads() {
    local name
    for name in first other; do
        cp "$PROGRAMS/unloads.c" $name.c
        instr-cc "$@" -O2 -g -fopenmp -shared -fPIC -DNAME=$name $name.c -o $name.so
    done
    instr-cc "$@" -O2 -g -fopenmp "$PROGRAMS/unloads.c" -o host -ldl
    INSTR_DIR=run ./host ./first.so ./first.so ./other.so ./first.so >addresses
    equals "$(sed -n 2p addresses)" "$(sed -n 3p addresses)"
    inspect run
    equals "$(visits 'main;entry;first;!.omp parallel @first.c:[0-9]+' 0)" 3
    equals "$(visits 'main;entry;other;!.omp parallel @other.c:[0-9]+' 0)" 1
    equals "$("$BUILDDIR/tests/trace/describe" run | grep -c '^callsite .*/other.c:')" 1
}

@test "an address that is reused after dlclose gets the new library's names: OMPT" {
    need_command "$CLANG"
    unloads --instr-compiler=clang --instr-omp=ompt
}

@test "an address that is reused after dlclose gets the new library's names: hooks" {
    need_library libinstr-hooks.so
    unloads --instr-compiler=gcc --instr-probes=hooks
}
