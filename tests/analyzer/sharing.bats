# An analysis under mpirun gives the bytes that one process does, whatever the trace holds.
load ../helpers
load analyzer

setup() {
    need_library exchange-mpich.so
    cd "$BATS_TEST_TMPDIR" || return
}

# chaos SEED: five ranks whose calls have no common order, and whose clocks disagree. So messages
# and collectives wait for each other in circles, and some have no partner.
chaos() {
    awk -v seed="$1" 'function pick(n) { return (seed = seed * 48271 % 2147483647) % n }
    BEGIN {
        for (rank = 0; rank < 5; rank++) {
            now = pick(20)
            printf "%d: %d +main", rank, now
            for (call = 0; call < 40; call++) {
                printf " +work%d %d -", pick(3), now += pick(9)
                kind = call % 8 == 7 ? 3 + int(call / 8) % 3 : pick(3)
                next_rank = (rank + 1 + pick(2)) % 5
                last_rank = (rank + 4 - pick(2)) % 5
                now += pick(12)
                if (kind == 0) printf " +MPI_Send send:%d:0 %d -", next_rank, now
                if (kind == 1) printf " +MPI_Recv %d recv:%d:0 -", now, last_rank
                if (kind == 2) printf " +MPI_Sendrecv send:%d:0 %d recv:%d:0 -", next_rank, now, last_rank
                if (kind == 3) printf " +MPI_Barrier begin %d end:barrier:-1 -", now
                if (kind == 4) printf " +MPI_Bcast begin %d end:bcast:3 -", now
                if (kind == 5) printf " +MPI_Reduce begin %d end:reduce:1 -", now
            }
            print " -"
        }
    }'
}

@test "cycles, late clocks and lost partners are settled alike" {
    for seed in 1 2 3; do
        chaos $seed | scripted --what-if balance=work1
        same_when_shared 5 run --what-if balance=work1
        look run --no-clock-repair
        same_when_shared 2 run --no-clock-repair
    done
    contains "$(notes)" "received before they were sent"
}

@test "a hybrid job with each kind of damage" {
    for damage in lost-send lost-collective cut-file; do
        "$GENERATE" mixed $damage -n 6 -t 2 -c 150 --offset 20000 --damage $damage
        look $damage --partial --steps
        same_when_shared 4 $damage --partial --steps
    done
}

@test "parts of a run" {
    "$GENERATE" ranks run -n 5 -c 60
    for part in "--step 3-9" "--phase MPI_Waitall" "--from 1ms --to 3ms"; do
        # shellcheck disable=SC2086 # the options are words
        look run $part
        # shellcheck disable=SC2086
        same_when_shared 3 run $part
    done
}

@test "compressed rows, and rounds with more than one delivery" {
    "$GENERATE" paths wide -n 12 -t 4 -c 600
    INSTR_COMPRESS=on look wide
    INSTR_COMPRESS=on same_when_shared 3 wide
    # Only from about 200 steps on does a process post enough for mail_is_full().
    "$GENERATE" ranks long -n 1024 -c 300
    pattern-analyzer long -o result.cubex --json >findings.json
    same_when_shared 2 long
}

@test "--fail-if judges the totals of all processes" {
    allow_leaks_of_mpi
    "$GENERATE" ranks run -n 6 -c 10
    run -1 pattern-analyzer run --fail-if 'visits>1' --fail-if 'mpi_wait_nxn>1%'
    alone=$(grep failed <<<"$output")
    run -1 timeout 120 "$MPICH_MPIRUN" -n 3 pattern-analyzer run --all-processes --fail-if 'visits>1' \
        --fail-if 'mpi_wait_nxn>1%' </dev/null
    equals "$(grep 'failed:' <<<"$output")" "$alone"
}

@test "no process of four needs much more than a quarter of the memory" {
    need_plain_memory
    "$GENERATE" ranks run -n 1024 -c 300
    /usr/bin/time -f %M -o alone.kib pattern-analyzer run -j 1 -o one.cubex
    timeout 120 "$MPICH_MPIRUN" -n 4 /usr/bin/time -f %M -a -o shared.kib pattern-analyzer run \
        -o four.cubex </dev/null
    cmp one.cubex four.cubex
    between "$(sort -n shared.kib | tail -n 1)" 0 $(($(cat alone.kib) * 3 / 8 + 20000))
}
