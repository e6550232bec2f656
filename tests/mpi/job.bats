# How a measured MPI job starts, runs and ends.
load ../helpers
load mpi

# scene NAME RANKS: measures a scene of scenes.c into the directory NAME.
scene() {
    build scenes
    measure "$1" "$2" ./scenes "$1"
}

probed_scenes() {
    [ -e probed ] || instr-cc --instr-mpi="$ABI" --instr-functions=all -O1 -fno-inline \
        "$PROGRAMS/scenes.c" -o probed
}

check_polls() {
    scene polls 1
    between "$(grep -c '^ENTER' polls/events.txt)" 10 2000
    analyse polls
    equals "$(total polls/values.csv visits 'polls;MPI_Test$')" 1000001
    equals "$(total polls/values.csv visits 'polls;MPI_Iprobe$')" 250000
    # The loop's time is the polls' and our own between them.
    between "$(total polls/values.csv time 'polls;MPI_(Test|Iprobe)$')" \
        "$(awk '{ print $1 / 10 }' polls.out)" "$(awk '{ print $1 + 0.01 }' polls.out)"
    refute grep -q ',-[0-9]' polls/values.csv
}

@test "a million failed polls make few events, and keep their count and time" {
    on_each_mpi check_polls
}

@test "two receives in one function have their own lines" {
    use_any
    probed_scenes
    INSTR_DIR=sites launch 2 ./probed paths
    print_events sites
    equals "$(grep -A 1 '^ENTER.*"MPI_Recv"' sites/events.txt | grep -o 'scenes.c:[0-9]*' | xargs)" \
        "scenes.c:$(line_of "$PROGRAMS/scenes.c" 'first site') \
scenes.c:$(line_of "$PROGRAMS/scenes.c" 'second site')"
}

@test "answers are recorded like other sends, in a trace and in a profile" {
    use_any
    scene ping-pong 2
    all_received ping-pong 10
    analyse ping-pong
    refute grep -q -i 'clock' ping-pong/findings.txt
    INSTR_MODE=profile launch 2 instr run -o profile -- ./scenes ping-pong
    instr dump profile/profile.cubex --csv >profile/values.csv
    for run in ping-pong profile; do
        equals "$(total "$run/values.csv" visits 'main;ping_pong;MPI_Send$' 1)" 5
        equals "$(total "$run/values.csv" bytes_sent 'main;ping_pong;MPI_Send$' 1)" 20
    done
}

check_types() {
    scene types 1
    equals "$(grep '^MPI_SEND' types/events.txt | grep -o 'Length: [0-9]*' | xargs)" \
        "Length: 4 Length: 8 Length: 12"
}

@test "no answer seems to arrive before it was sent, though the ring fills meanwhile" {
    use_any
    build scenes
    launch 2 instr run -o rally -- ./scenes rally
    equals "$(pattern-analyzer rally --json | jq .summary.clock_violations)" 0
}

@test "a type that takes over a freed one's handle has its own size" {
    on_each_mpi check_types
}

@test "local queries are recorded on request only" {
    use_any
    scene ring 2
    equals "$(entered ring 1)" "MPI_Init_thread MPI_Sendrecv_replace MPI_Allreduce MPI_Finalize"
    INSTR_MPI_QUERIES=on measure queries 2 ./scenes
    equals "$(entered queries 1)" \
        "MPI_Init_thread MPI_Comm_rank MPI_Comm_size MPI_Sendrecv_replace MPI_Allreduce MPI_Finalize"
}

@test "MPI_Pcontrol silences the function probes, and not MPI" {
    use_any
    probed_scenes
    INSTR_DIR=control launch 2 ./probed control
    analyse control
    equals "$(total control/values.csv visits 'from_left$' 0)" 2
    no_path control/values.csv from_right 0
    equals "$(total control/values.csv visits 'MPI_Barrier$' 0)" 4
}

check_threads() {
    scene threads 2
    all_received threads 1206
}

@test "threads share requests under MPI_THREAD_MULTIPLE" {
    on_each_mpi check_threads
}

check_late_finalize() {
    scene atexit 2
    equals "$(cat atexit.out)" "sum 1"
    equals "$(entered atexit 1)" "MPI_Init_thread MPI_Sendrecv_replace MPI_Allreduce MPI_Finalize"
}

@test "MPI_Finalize may come after main" {
    on_each_mpi check_late_finalize
}

@test "recording goes on after an error handler has jumped out of a call" {
    use_any
    scene jumping 2
    all_received jumping 2
    analyse jumping
    equals "$(total jumping/values.csv visits 'main;jumping;ring;MPI_Allreduce$')" 2
    equals "$(total jumping/values.csv visits 'MPI_Send$')" 2
    no_path jumping/values.csv 'MPI_Send;'
}

check_abort() {
    build scenes
    run launch 2 instr run -o aborted -- ./scenes abort
    equals "$status" 7
    instr recover aborted
    print_events aborted
    all_received aborted 2
    contains "$(entered aborted 1)" "MPI_Barrier MPI_Send MPI_Abort"
}

@test "MPI_Abort, even in an error handler, keeps its exit status and every event" {
    on_each_mpi check_abort
}

# awaited RANK: the attributes that sealing gave the call that the rank was killed in.
awaited() {
    grep -A 1 -E "^LEAVE +$1 " stuck/events.txt | grep -B 1 -m 1 'instr::unfinished' |
        sed -E 's/^LEAVE.*Region: //; s/ADDITIONAL ATTRIBUTES:|instr::| <[0-9]+>|[();,"]|UINT32|COMM;//g' |
        xargs
}

@test "a deadlock that is killed shows what each rank waited for" {
    use_any
    build scenes
    kill_when_blocked stuck 3 ./scenes deadlock
    instr recover stuck
    print_events stuck
    equals "$(awaited 0)" "MPI_Recv unfinished 1 comm MPI_COMM_WORLD peer 1 tag 5"
    equals "$(awaited 1)" "MPI_Wait unfinished 2 comm MPI_COMM_WORLD peer 2 tag 6"
    equals "$(awaited 2)" "MPI_Barrier unfinished 3 comm MPI_COMM_WORLD"
    # Each of them waited until the last time that any recorded.
    equals "$(awk '$1 == "LEAVE" { last[$2] = $3 } END { for (rank in last) print last[rank] }' \
        stuck/events.txt | sort -u | wc -l)" 1
}

# pair SETTING SETTING: runs the ring with one setting on each of two ranks.
pair() {
    run --separate-stderr launch 1 env "$1" instr run -- ./scenes : \
        -n 1 env "$2" instr run -- ./scenes
    equals "$status" 0
    equals "$output" "sum 1"
}

check_unequal_ranks() {
    build scenes
    pair INSTR_MODE=off INSTR_MODE=trace
    pair INSTR_DIR=half INSTR_MODE=off
    valid_trace half
    pair INSTR_DIR=/proc/nowhere INSTR_MODE=trace
    # shellcheck disable=SC2154
    contains "$stderr" /proc/nowhere
    pair INSTR_DIR=full INSTR_MAX_SIZE=1
}

@test "a rank that does not record never hangs the others" {
    on_each_mpi check_unequal_ranks
}

check_other_adapter() {
    local other=openmpi
    [ "$ABI" = mpich ] || other=mpich
    need_library "libinstr-mpi-$other.so"
    build communicators
    run launch 4 instr run --mpi="$other" -o foreign -- ./communicators
    equals "$status" 0
    equals "$(grep -c "MPI calls are not recorded.*--mpi=$ABI" <<<"$output")" 1
}

@test "the adapter for the other MPI says so once, and the program runs" {
    on_each_mpi check_other_adapter
}

@test "64 ranks" {
    use openmpi
    build scenes
    measure large 64 ./scenes
    equals "$(cat large.out)" "sum 2016"
    all_received large 64
    equals "$(grep -c 'next:' large.err)" 1
}
