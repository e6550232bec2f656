# For whom the ranks of a killed job waited.
load ../helpers
load mpi

# findings DIR: recovers and analyses it, and leaves the report on one line in `report`.
findings() {
    report=$(pattern-analyzer "$1" | tr -s ' \n' ' ')
    print_events "$1"
}

killed() {
    build deadlocks
    kill_when_blocked "$1" 3 ./deadlocks "$1"
    findings "$1"
}

check_receives() {
    killed receives
    contains "$report" "Deadlock: rank 0 waited for rank 2, which waited for rank 0."
    contains "$report" "waiting for a message from rank 2 (tag 2)."
    contains "$report" "waiting for a message from rank 0 (tag 4) or from rank 1 (tag 5)."
    contains "$report" "waiting for ranks 0, 2."
}

@test "MPI_Waitall names the receives that were left over, and MPI_Waitany all of them" {
    on_each_mpi check_receives
}

check_sends() {
    killed sends
    contains "$report" "Deadlock: rank 0 waited for rank 2, which waited for rank 0."
    contains "$report" "waiting for a receive by rank 2 (tag 2)."
    contains "$report" "waiting for a receive by rank 2 (tag 3)."
    contains "$report" "waiting for a message from rank 0 (tag 4) or a collective with ranks 0-1."
}

@test "MPI_Waitall and MPI_Sendrecv name the sends that were not taken" {
    on_each_mpi check_sends
}

@test "a circle is no deadlock while a running rank could end it" {
    use_any
    killed slow
    contains "$report" "waiting for a message from rank 1 (tag 4) or from rank 2 (tag 5)."
    refute contains "$report" Deadlock
}

@test "of more requests than are noted, the first are named" {
    use_any
    killed many
    contains "$report" "Deadlock: rank 0 waited for rank 1, which waited for rank 2, which"
    contains "$report" "from rank 1 (tag 3) and perhaps others; rank 1 for a message from rank 2"
}

check_epochs() {
    killed epochs
    contains "$report" "Deadlock: rank 0 waited for rank 2, which waited for rank 1, which"
    contains "$report" "waiting for MPI_Win_post by rank 2."
    contains "$report" "waiting for MPI_Win_complete by rank 0."
}

@test "post, start, complete and wait name the partners that are missing" {
    on_each_mpi check_epochs
}

check_locks() {
    killed locks
    contains "$report" "Deadlock: rank 0 waited for rank 1, which waited for rank 0."
    contains "$report" "waiting for the window of rank 2 (locked by rank 0)."
}

@test "a wait for a window names who had locked it" {
    on_each_mpi check_locks
    use_any
    allow_leaks_of_mpi
    contains "$(launch 2 pattern-analyzer locks | tr -s ' \n' ' ')" "(locked by rank 0)."
}

check_collectives() {
    killed collectives
    contains "$report" "Deadlock: rank 0 waited for rank 2, which waited for rank 0."
    contains "$report" "waiting for rank 2."
    contains "$report" "waiting for ranks 0, 2."
}

@test "a collective names neither too many ranks, nor none for a file" {
    on_each_mpi check_collectives
}

check_persistent() {
    killed persistent
    contains "$report" "Deadlock: rank 0 waited for rank 2, which waited for rank 0."
    contains "$report" "Rank 0 waited for rank 2; rank 1 for rank 2; rank 2 for ranks 0-1."
}

@test "a start of one persistent collective does not meet that of another" {
    on_each_mpi check_persistent
}

@test "a partitioned receive names its sender, and MPI_Isendrecv the half that was left over" {
    use_mpi4
    killed partitions
    contains "$report" "Deadlock: rank 0 waited for rank 1, which waited for rank 2, which"
    contains "$report" "a message from rank 1 (tag 3)"
    contains "$report" "a receive by rank 2 (tag 4)"
    refute contains "$report" "(tag 5)"
}

@test "a large-count collective meets the plain one, and a group's communicator names who is missing" {
    use_mpi4
    killed forms
    contains "$report" "Deadlock: rank 2 waited for rank 1, which waited for rank 2."
    equals "$(grep -o 'waiting for rank[^.]*' <<<"$report" | sort | xargs)" \
        "waiting for rank 1 waiting for rank 2 waiting for rank 2"
}

check_answer() {
    build deadlocks
    INSTR_BUFFER=$1 run ! launch 3 instr run -o "answer-$1" -- ./deadlocks answer
    findings "answer-$1"
    equals "$(entered "answer-$1" 1)" "MPI_Init_thread MPI_Recv MPI_Send"
    grep -q -E '^MPI_SEND +1 .*Tag: 9, Length: 8' "answer-$1/events.txt"
}

@test "a rank that dies inside a short answer keeps that call" {
    ulimit -Sc 0
    on_each_mpi check_answer mapped
    check_answer memory
}
