# The records of each kind of MPI call, under both MPIs.
# shellcheck disable=SC2153
load ../helpers
load mpi

# expect PROGRAM RANKS: its records are those in expected/.
expect() {
    build "$1"
    measure "$1.run" "$2" "./$1"
    # Of a truncated message, Open MPI counts what was sent and MPICH what fitted.
    sed -i 's/Tag: 41, Length: 4$/Tag: 41, Length: 8/' "$1.run/events.txt"
    records "$1.run" | grep -v many_requests | diff "$BATS_TEST_DIRNAME/expected/$1.txt" -
}

check_messages() {
    expect messages 2
    all_received messages.run 526
}

@test "point-to-point calls in all their forms, with a message of over 4 GiB" {
    on_each_mpi check_messages
}

@test "collectives count their bytes from the arguments that matter" {
    on_each_mpi expect collectives 3
}

check_one_sided() {
    expect one-sided 2
    equals "$(unnamed one-sided.run 'MPI_File_(open|close|set_|.*_all$|.*_begin)')" ""
}

@test "one-sided communication and MPI-IO" {
    on_each_mpi check_one_sided
}

# unnamed DIR REGEX: those of the functions that have a Leave without `instr::comm`.
unnamed() {
    awk -F'"' -v pattern="^$2" 'name && !/instr::comm/ { print name } { name = "" }
        /^LEAVE/ && $2 ~ pattern { name = $2; seen = 1 }
        END { if (!seen) print "no such call" }' "$1/events.txt" | sort -u | xargs
}

check_communicators() {
    build communicators
    measure comms 4 ./communicators
    all_received comms 63

    # The tag of each message is the world rank of its sender.
    sed -n 's/^MPI_RECV .*Sender: [0-9]* ("[^"]*" <\([0-9]*\)>).*Tag: \([0-9]*\),.*/\1 \2/p' \
        comms/events.txt >senders
    equals "$(awk '$1 == $2' senders | wc -l)" 63

    # Each call names the communicator that it was collective over, on a rank that it left out too.
    equals "$(unnamed comms 'MPI_(Comm_(dup|split|create|free)|Cart_|[A-Za-z_]*raph_|Intercomm_)')" ""

    otf2-print -G comms/trace.otf2 >definitions
    equals "$(awk -F'"' '/^(INTER_)?COMM / && $2 != "" { print $2 }' definitions |
        LC_ALL=C sort | xargs)" \
        "MPI_COMM_SELF MPI_COMM_WORLD adjacent cart cart_sub cart_sub create create_group \
create_group dist_graph dup dup_with_info graph idup intercomm intercomm_dup intercomm_split \
intercomm_split merge self self self self split split_type"
    grep -q '^CART_TOPOLOGY .*"MPI Cartesian 2x2".*"cart"' definitions
    grep -q '^CART_COORDINATE .*2x2.*Rank: 2 .*(1, 0)' definitions
    equals "$(grep -m 2 -o 'Periodicity: [A-Z]*' definitions | xargs)" \
        "Periodicity: TRUE Periodicity: FALSE"
}

@test "every way to make a communicator, and Cartesian topologies" {
    on_each_mpi check_communicators
}

check_binding() {
    [ -n "$MPIFC" ] || skip "$ABI has no Fortran compiler"
    "$MPIFC" -g -w -fallow-argument-mismatch -DBINDING="$1" "$PROGRAMS/bindings.F90" -o "f$1"
    measure "f$1.run" 2 "./f$1"
    equals "$(entered "f$1.run" 0)" "MPI_Init MPI_Comm_dup MPI_Comm_set_name MPI_Allreduce \
MPI_Type_create_hindexed MPI_Type_commit MPI_Recv MPI_Irecv MPI_Isend MPI_Waitall MPI_Iprobe \
MPI_Ibarrier MPI_Waitany MPI_Type_free MPI_Comm_free MPI_Finalize"
    all_received "f$1.run" 3
    equals "$(unnamed "f$1.run" 'MPI_Comm_(dup|free)')" ""
    records "f$1.run" >"f$1.records"
    grep -q 'MPI_Recv MPI_RECV Sender=1 twin Tag=1 Length=12' "f$1.records"
    grep -q 'MPI_COLLECTIVE_END ALLREDUCE twin Sent=16 Received=16' "f$1.records" # in place
    grep -A 1 '^ENTER.*"MPI_Recv"' "f$1.run/events.txt" |
        grep -q "bindings.F90:$(line_of "$PROGRAMS/bindings.F90" '! the receive')\""
}

@test "mpif.h: each call once, with its sentinels and its own call site" {
    on_each_mpi check_binding 77
}

@test "use mpi: the same" {
    on_each_mpi check_binding 90
}

@test "use mpi_f08: the same" {
    on_each_mpi check_binding 2008
}

check_rebuilt_fortran() {
    [ -n "$MPIFC" ] || skip "$ABI has no Fortran compiler"
    instr-fc --instr-mpi="$ABI" -DBINDING=2008 "$PROGRAMS/bindings.F90" -o rebuilt
    INSTR_DIR=rebuilt.run launch 2 ./rebuilt
    print_events rebuilt.run
    all_received rebuilt.run 3
}

@test "a Fortran program built with instr-fc" {
    on_each_mpi check_rebuilt_fortran
}

declared_functions() {
    echo '#include <mpi.h>' | "$MPICC" -E -x c - |
        grep -o -E '\bPMPI_[A-Za-z0-9_]*[a-z][A-Za-z0-9_]* *\(' | sed 's/^P//; s/ *($//' | sort -u
}

check_table() {
    declared_functions >declared
    awk '/^MPI_/ { print $1; if (/:(number|displacement|span)/) print $1 "_c" }' \
        "$SRCDIR/wrappers/mpi/functions.table" | sort >listed
    awk '$1 == "optional" { exit } /^MPI_/ { print $1 }' "$SRCDIR/wrappers/mpi/functions.table" |
        sort >required
    nm -D --defined-only "$STAGE_LIB/libinstr-mpi-$ABI.so" | awk '{ print $3 }' | sort >exported
    between "$(wc -l <declared)" 380 1000
    equals "$(comm -23 declared exported)" ""
    equals "$(grep -v -i -E '^p?mpix?_' exported)" ""
    equals "$(comm -23 declared listed)" ""
    equals "$(comm -13 declared required | grep -v Aint_)" "" # those two may be macros
    equals "$(comm -23 listed exported | grep -v Aint_)" ""
}

@test "the table has every function of mpi.h, and the adapter those that this mpi.h lacks too" {
    on_each_mpi check_table
}
