# Programs that start MPI by a session.
load ../helpers
load mpi

setup() {
    use_mpi4
    [ -e sessions ] || instr-cc --instr-compiler="$MPICC" -O0 "$PROGRAMS/sessions.c" -o sessions
    mkdir -p "$BATS_TEST_NUMBER"
    cd "$BATS_TEST_NUMBER" || return
}

# whole SCENE RANKS: it leaves one experiment, which is sealed and has all ranks.
whole() {
    rm -rf instr-*
    launch "$2" ../sessions "$1"
    equals "$(echo instr-*)" instr-sessions-1
    print_events instr-sessions-1
    pattern-analyzer instr-sessions-1 --json >report.json
    equals "$(jq -c '.summary | [.ranks, .partial, .clock_violations]' report.json)" "[$2,false,0]"
}

# waits SCENE RANKS: and the planted wait is found.
waits() {
    whole "$@"
    all_received instr-sessions-1 1
    instr dump instr-sessions-1/analysis.cubex --csv >values.csv
    timing_near "$(total values.csv mpi_latesender 'exchange;MPI_Recv$' 0)" 0.2
    contains "$(jq -r '.findings[].cause.function' report.json)" late
}

@test "a session without MPI_Init: the work lies between its start and its end" {
    waits alone 2
    between "$(jq .summary.work_time report.json)" 0.2 "$(jq '.summary.wall_time - 0.001' report.json)"
    between "$(total values.csv mpi_init_exit 'instr::join$')" 1e-6 60
}

@test "two sessions, and a communicator whose first rank is not rank 0" {
    waits several 3
}

@test "a session inside MPI_Init and MPI_Finalize, and one around them" {
    waits inside 2
    waits around 2
}

@test "a session that only one rank has makes no other wait" {
    waits lonely 2
}

@test "a communicator between two groups" {
    waits between 3
}

@test "ranks that never share a communicator are one experiment all the same" {
    whole apart 3
    all_received instr-sessions-1 3
}

@test "a rank that is left out still lets the others meet" {
    launch 1 ../sessions alone : -n 1 env INSTR_MODE=off ../sessions alone : -n 1 ../sessions alone
    print_events instr-sessions-1
    all_received instr-sessions-1 1
}

@test "clocks that differ are measured at both ends" {
    unshare --time true 2>/dev/null || skip "namespaces cannot be created here"
    INSTR_CLOCK=monotonic launch 1 ../sessions alone : \
        -n 1 unshare --time --monotonic 1000 --fork ../sessions alone
    analyse instr-sessions-1
    refute grep -i clock instr-sessions-1/findings.txt
    timing_near "$(total instr-sessions-1/values.csv mpi_latesender 'MPI_Recv$' 0)" 0.2
    # After only one measurement, sealing would have made up a second, 1000 s later.
    between "$(otf2-print -C instr-sessions-1/trace.otf2 |
        awk '/^CLOCK_OFFSET +1 / { gsub(/,/, ""); span = $4 - span } END { print span / 1e9 }')" 0.2 60
}
