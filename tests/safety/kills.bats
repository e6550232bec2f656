# What is left after SIGKILL where events are in memory, as on a network file system.
# shellcheck disable=SC2154 # start_steps sets job
load safety

setup_file() {
    build_steps
}

teardown() {
    unmount_fuse
}

@test "seeded kills of the process lose nothing of memory buffers" {
    INSTR_BUFFER=memory kills 301 360 9
}

@test "nor on a FUSE mount, where those are the default, and nothing is left behind there" {
    mount_fuse
    INSTR_INFO=on INSTR_DIR=whole run -7 subject leaves 100000
    contains "$output" "events are kept in memory"
    equals "$(cd whole && find . | sort | xargs)" \
        ". ./trace ./trace.def ./trace.otf2 ./trace/0.def ./trace/0.evt ./traces ./traces.def ./traces.otf2"
    kills 401 425 9
    kills 426 435 15
}

@test "a process that is killed with its keeper, at seeded moments, has all but its last 2 s" {
    local seed pids=()
    for seed in 1 2 3 4 5 6; do
        mkdir $seed
        (
            cd $seed
            RANDOM=$seed
            INSTR_BUFFER=memory INSTR_DIR=run subject ticks $((RANDOM % 400)) >steps.0 &
            sleep "$((2 + RANDOM % 2)).$((RANDOM % 10))"
            # shellcheck disable=SC2046 # one id
            kill -KILL $(keepers .) $!
            date +%s.%N >end
            instr recover run
            inspect run
            equals "$(fact ending)" "0 code 0"
            between "$(visits 'main;tick')" "$(awk -v end="$(cat end)" '$1 < end - 2' steps.0 | wc -l)" \
                $(($(wc -l <steps.0) + 1))
        ) 3>&- &
        pids+=($!)
    done
    for seed in "${pids[@]}"; do
        wait "$seed"
    done
}

kill_all() {
    # shellcheck disable=SC2046 # several ids
    kill -KILL $(keepers run) $(cat pid.*)
    wait "$job" || true
}

@test "a deadlocked job that is killed whole is explained, on FUSE too" {
    mount_fuse
    start_steps hang
    sleep 2.2
    kill_all
    run -0 pattern-analyzer run
    contains "$(flat "$output")" "Deadlock: rank 0 waited for rank 1, which waited for rank 0."
    grep -E 'all ranks stood in MPI_Recv .* for at least [0-9]' <<<"$output"
    valid_trace run
    keeps_all_but run 0
    between "$(total dump.csv time 'hang;MPI_Recv$' 1)" 0.2 30
}

@test "so is its profile, samples and all" {
    INSTR_SAMPLE=1000 INSTR_MODE=profile INSTR_BUFFER=memory start_steps hang
    sleep 2.2
    kill_all
    instr recover run
    keeps_all_but run 0
    between "$(total dump.csv time 'hang;MPI_Recv$' 1)" 0.2 30
    between "$(instr report run --lines --format csv | wc -l)" 2 1000
}

@test "with mapped buffers nothing dates the kill, and the report gives no time for the deadlock" {
    INSTR_BUFFER=mapped start_steps hang
    sleep 0.3
    kill_all
    run -0 pattern-analyzer run
    grep -E 'When last seen, all ranks stood in MPI_Recv .* for an unknown time' <<<"$output"
    grep -E '^Parallel efficiency .* \(of the recorded part\)$' <<<"$output"
}

@test "a forked worker that leaves by an _exit which we cannot see keeps its events" {
    need_command python3
    echo 'int spin(int n) { volatile int s = 0; while (n--) s += n; return s; }' >spin.c
    instr-cc -O2 -shared -fPIC spin.c -o spin.so
    INSTR_BUFFER=memory INSTR_DIR=run python3 -c '
import ctypes, os
library = ctypes.CDLL("./spin.so")
library.spin(100)
if os.fork() == 0:
    library.spin(100)
    library.spin(100)
    os._exit(0)
os.wait()'
    run -0 pattern-analyzer run.running.*
    contains "$(flat "$output")" "ended without notice, by _exit, exec or a kill"
    inspect run-2
    equals "$(visits spin)" 2
}

@test "without its keeper the program says so, and its run is whole" {
    cp -a "$STAGE_LIB/libinstr.so" .
    LD_LIBRARY_PATH=$PWD INSTR_BUFFER=memory INSTR_DIR=run run -7 subject leaves 100000
    contains "$output" "a SIGKILL would lose the latest events"
    instr recover run
    inspect run
    equals "$(visits 'main;leaf') $(fact ending)" "100000 1 code 7"
}

@test "a run whose files have lost their end is partial, though the program ended well" {
    local damage
    for damage in 'truncate -s 262144 run/processes/0/0.evt' 'rm run/processes/0/0.evt' \
        'truncate -s -8 run/processes/0/journal'; do
        rm -rf run
        cp -a "$STAGE_LIB/libinstr.so" . # which finds no sealer
        LD_LIBRARY_PATH=$PWD INSTR_BUFFER=mapped INSTR_DIR=run run -7 subject leaves 100000
        $damage
        run -1 pattern-analyzer run --fail-if 'time>1000s'
        contains "$output" "$([[ $damage = rm* ]] && echo "has recorded no event" || echo "a partial result cannot pass")"
        refute contains "$output" healthy
    done
    LD_LIBRARY_PATH=$PWD INSTR_MODE=profile INSTR_DIR=profile run -7 subject leaves 10
    rm profile/processes/0/0.profile
    instr recover profile
    contains "$(instr report profile)" "The profile ends before the program did."
}
