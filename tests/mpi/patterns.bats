# Each example's planted wait, from the wrapper compiler to the analysis.
load ../helpers
load mpi

# example NAME [RANKS]: builds, runs and analyses it in the directory NAME.
example() {
    instr-cc --instr-mpi="$ABI" -O2 "$EXAMPLES/mpi/$1.c" -o "$1.app"
    rm -rf "$1"
    INSTR_DIR=$1 launch "${2:-2}" "./$1.app"
    analyse "$1"
    values=$1/values.csv
}

# planted METRIC CALLPATH RANK: 300 ms there, and none on another rank of that call path.
planted() {
    timing_near "$(total "$values" "$1" "$2" "$3")" 0.3
    timing_near "$(total "$values" "$1" "$2")" 0.3
}

setup() {
    use_any
}

check_late_sender() {
    example late-sender
    planted mpi_latesender 'main;exchange;MPI_Recv$' 1
    equals "$(total "$values" bytes_sent 'exchange;MPI_Send$' 0)" 4
    contains "$(cat late-sender/findings.txt)" "Late Sender"
    contains "$(cat late-sender/findings.txt)" \
        "late-sender.c:$(line_of "$EXAMPLES/mpi/late-sender.c" 'MPI_Recv(')"
}

@test "Late Sender, under both MPIs" {
    on_each_mpi check_late_sender
}

@test "Late Receiver" {
    example late-receiver
    planted mpi_latereceiver 'main;exchange;MPI_Ssend$' 0
}

@test "Wait at Barrier" {
    example wait-at-barrier
    planted mpi_barrier_wait 'main;synchronize;MPI_Barrier$' 1
}

@test "Barrier Completion" {
    example barrier-completion
    planted mpi_barrier_completion 'main;synchronize;MPI_Barrier$' 1
}

@test "Wait at N x N" {
    example wait-at-nxn
    planted mpi_wait_nxn 'main;sum_up;MPI_Allreduce$' 1
}

@test "N x N Completion" {
    example nxn-completion
    planted mpi_nxn_completion 'main;sum_up;MPI_Allreduce$' 1
}

@test "Late Broadcast" {
    example late-broadcast
    planted mpi_latebroadcast 'main;distribute;MPI_Bcast$' 1
}

@test "Early Reduce" {
    example early-reduce
    planted mpi_earlyreduce 'main;collect;MPI_Reduce$' 0
}

@test "Early Scan" {
    example early-scan
    planted mpi_earlyscan 'main;prefix_sum;MPI_Scan$' 1
}

@test "Wrong Order, same source" {
    example wrong-order
    planted mpi_lswo_same 'main;exchange;MPI_Recv$' 1
}

@test "Wrong Order, different sources" {
    example wrong-order-sources 3
    planted mpi_lswo_different 'main;collect;MPI_Recv$' 0
}

@test "a wait in a probe" {
    example wait-in-probe
    planted mpi_probe_wait 'main;exchange;MPI_Probe$' 1
    between "$(total_or_zero "$values" mpi_latesender 'MPI_Recv$')" 0 0.01
}

@test "a wait in a non-blocking collective" {
    example wait-in-nonblocking
    planted mpi_nonblocking_collective_wait 'main;sum_up;MPI_Wait$' 1
}

@test "Wait at Finalize" {
    example wait-at-finalize
    planted mpi_finalize_wait 'main;MPI_Finalize$' 1
}

@test "Wait at Create" {
    example wait-at-create
    planted mpi_rma_wait_at_create 'main;share;.*MPI_Win_allocate$' 1
}

@test "Wait at Free" {
    example wait-at-free
    planted mpi_rma_wait_at_free 'main;share;MPI_Win_free$' 1
}

@test "Wait at Fence" {
    example wait-at-fence
    planted mpi_rma_wait_at_fence 'main;update;MPI_Win_fence$' 1
}

@test "Late Post" {
    example late-post
    planted mpi_rma_sync_late_post 'main;update;MPI_Win_(start|complete)$' 0
}

@test "Early Wait" {
    example early-wait
    planted mpi_rma_early_wait 'main;update;MPI_Win_wait$' 1
    between "$(total_or_zero "$values" mpi_rma_late_complete)" 0 0.03
}

@test "Late Complete" {
    example late-complete
    planted mpi_rma_late_complete 'main;update;MPI_Win_wait$' 1
}

@test "lock contention" {
    example lock-contention
    planted mpi_rma_sync_lock_competition 'main;update;MPI_Win_(un)?lock$' 1
}

@test "Wait for Progress, where the library needs the target and only there" {
    use openmpi
    OMPI_MCA_osc=pt2pt example wait-for-progress
    planted mpi_rma_sync_wait_for_progress 'main;fetch;MPI_Win_(un)?lock$' 0
    OMPI_MCA_osc=sm example wait-for-progress
    equals "$(total_or_zero "$values" mpi_rma_sync_wait_for_progress)" 0
}

@test "MPI-IO time and bytes" {
    example file-io
    equals "$(total "$values" io_bytes_written 'checkpoint;MPI_File_write_at_all$' 1)" 1048576
    equals "$(total "$values" io_bytes_read 'checkpoint;MPI_File_read_at$' 1)" 1048576
    between "$(total "$values" mpi_io_collective 'MPI_File_write_at_all$' 1)" 1e-6 60
}

@test "Jacobi: the first rank waits for the last, and --balanced gives the same answer" {
    instr-cc --instr-mpi="$ABI" -O2 "$EXAMPLES/jacobi.c" -o jacobi
    INSTR_DIR=uneven launch 2 ./jacobi 3000 30 >uneven.out
    INSTR_MODE=off launch 2 ./jacobi --balanced 3000 30 >even.out
    equals "$(head -n 1 even.out)" "$(head -n 1 uneven.out)"
    analyse uneven
    values=uneven/values.csv
    equals "$(total "$values" bytes_sent 'solve;exchange_halos;MPI_Isend$' 0)" $((30 * 3002 * 8))
    between "$(total "$values" mpi_latesender 'solve;exchange_halos;MPI_Waitall$' 0)" \
        "$(total_or_zero "$values" mpi_latesender 'solve;exchange_halos;MPI_Waitall$' 1)" 60
}

# waited METRIC CASES COUNT: rank 0 waited once for the late rank in each of that many cases.
waited() {
    timing_near "$(total_or_zero every/values.csv "$1" "main;($2);" 0)" "$(($3 * 40))e-3" 30
}

@test "one imbalance is found through every kind of call" {
    [ -e every.app ] || instr-cc --instr-mpi="$ABI" -O0 "$PROGRAMS/imbalance.c" -o every.app
    rm -rf every
    INSTR_DIR=every launch 3 ./every.app 40 1 >every.out
    print_events every
    analyse every
    refute grep -i -e partial -e warning every/findings.txt
    waited mpi_comm_wait 'comm_(dup|split|create).*|cart_.*|intercomm_.*' 11
    waited mpi_file_wait 'file_(open|close|set_view|set_size)' 4
    waited mpi_io_wait '(write|read)_(all|at_all|ordered)' 5
    waited mpi_wait_neighbor 'neighbor_.*' 2
    waited mpi_nonblocking_collective_wait 'comm_idup|ineighbor' 2
}
