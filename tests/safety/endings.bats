# A run touches only what is its own, and the program's end never hangs on us.
# shellcheck disable=SC2154 # bats sets stderr, and start_steps job
load safety

setup_file() {
    instr-cc -O2 -D_GNU_SOURCE -pthread "$PROGRAMS/guest.c" -lm -o "$BATS_FILE_TMPDIR/guest"
    build_steps
    PATH=$BATS_FILE_TMPDIR:$PATH
}

teardown() {
    touch "$BATS_TEST_TMPDIR/stop"
    [ -z "${holder:-}" ] || kill "$holder" 2>/dev/null || true
}

@test "after rm -rf and a resubmission, the old job leaves the new one alone" {
    local buffer old
    for buffer in mapped memory; do
        mkdir -p $buffer/{old,new}
        cd $buffer/old
        export INSTR_BUFFER=$buffer
        INSTR_DIR=../run timeout 60 mpirun -n 2 steps run >log 2>&1 3>&- &
        old=$!
        await ready
        rm -rf ../run
        cd ../new
        INSTR_DIR=../run timeout 60 mpirun -n 2 steps run >log 2>&1 3>&- &
        await ready
        touch ../old/stop
        wait $old
        contains "$(cat ../old/log)" "was removed while the program ran"
        refute grep -E 'is kept|No such file' ../old/log
        [ ! -e ../run/trace.otf2 ]
        [ ! -e ../run/processes/1/done ]
        touch stop
        wait $!
        analyse ../run
        keeps_all_but ../run 0
        refute grep -qi partial ../run/findings.txt
        cd ../..
    done
}

@test "a serial program whose directory was removed claims no name, and stops filling the disk" {
    mkdir run
    INSTR_THROTTLE=off INSTR_BUFFER=mapped INSTR_DIR=run guest waits 2>log 3>&- &
    await ready
    rm -r run
    touch stop
    wait $!
    contains "$(cat log)" "recording has stopped: the run's directory was removed. The program runs on"
    [ ! -e run ]
}

@test "what a failed rm -rf leaves of a run is refused, and stays as it is" {
    mkdir -p run/processes/{0,1}
    touch run/processes/{0,1}/done
    run -1 pattern-analyzer run
    contains "$output" "holds no recording"
    run -1 instr recover run
    contains "$output" "holds no recording"
    equals "$(ls run)" processes
}

@test "a stack overflow is signal 11 under a handler that has no stack to run on" {
    instr-cc -O2 "$PROGRAMS/faults.c" -o measured
    gcc -O2 "$PROGRAMS/faults.c" -o plain
    ulimit -c 0 -s 1024
    local way fault unmeasured
    for way in once always; do
        for fault in overflow null; do
            run -139 --separate-stderr ./plain $way $fault
            unmeasured=$output
            INSTR_DIR=$way-$fault run -139 --separate-stderr ./measured $way $fault
            equals "$output" "$unmeasured"
            instr recover $way-$fault
            inspect $way-$fault
            equals "$(fact ending)" "2 code 11"
        done
        equals "$output" "handled a fault at 0 on the thread's stack"
    done
}

# Leaves the job's rank 0, as $first, waiting for a sealer that waits for a lock.
block_sealing() {
    start_steps run
    (exec 9<run/processes && flock 9 && touch locked && exec sleep 100) 3>&- &
    holder=$!
    await locked
    touch stop
    first=$(cat pid.0)
    await run/processes/0/done
    await run/processes/1/done
}

@test "SIGTERM ends a program that waits for its sealer, and the run is kept" {
    block_sealing
    kill -TERM "$first"
    timeout 10 tail --pid="$first" -s 0.05 -f /dev/null
    wait "$job" || true
    kill "$holder"
    instr recover run
    analyse run
    keeps_all_but run 0
}

# A clock that runs a hundred times as fast makes each limit that much shorter.
hasty() {
    cat >hasty.c <<'END'
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>
int clock_gettime(clockid_t clock, struct timespec *time)
{
    int rc = (int)syscall(SYS_clock_gettime, clock, time);
    if (clock == CLOCK_MONOTONIC)
        *time = (struct timespec){time->tv_sec * 100 + time->tv_nsec / 10000000, time->tv_nsec % 10000000 * 100};
    return rc;
}
END
    gcc -shared -fPIC hasty.c -o hasty.so
    ASAN_OPTIONS=$ASAN_OPTIONS:verify_asan_link_order=0 LD_PRELOAD=$PWD/hasty.so "$@"
}

@test "the program does not wait for its sealer for ever" {
    hasty block_sealing
    timeout 15 tail --pid="$first" -s 0.05 -f /dev/null
    kill "$holder"
    wait "$job"
    contains "$(cat job.log)" "the program ends before its result is written"
}

@test "nor does the sealer wait for a lock for ever" {
    "$GENERATE" mixed run --unsealed
    run -1 hasty flock run/processes timeout 20 instr recover --at-exit run
    contains "$output" "another process still holds its lock"
    instr recover run
    valid_trace run
}

@test "a user's lock on the experiment holds nothing up" {
    mkdir run
    INSTR_DIR=run run -7 flock run timeout 20 subject leaves 10
    inspect run
}
