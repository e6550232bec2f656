# What MPI 4 has added, but for sessions.
# shellcheck disable=SC2153
load ../helpers
load mpi

TABLE=$SRCDIR/wrappers/mpi/functions.table

check_waits() {
    [ -e waits ] || instr-cc --instr-compiler="$MPICC" -O0 "$PROGRAMS/mpi4.c" -o waits
    rm -rf run
    INSTR_DIR=run launch 2 ./waits 40 >cases
    print_events run
    equals "$(awk -f "$SRCDIR/tests/mpi/balance.awk" run/events.txt | grep -v ' messages$')" ""
    analyse run
    refute grep -i -e partial -e warning -e clock run/findings.txt

    pattern-analyzer run --json --what-if 'speedup=late:inf' >run/report.json
    local name metric waited late
    between "$(wc -l <cases)" 4 100
    while read -r name metric; do
        echo "$name:"
        waited=$(total run/values.csv "$metric" "main;$name;" 0)
        late=$(total run/values.csv time "main;$name;late$" 1)
        # The rest of a wait by polling is the loop's own time.
        timing_near "$waited" "$late" "$([ "$metric" = mpi_polling_wait ] && echo 95 || echo 40)"
        timing_near "$(total run/values.csv critical_path "main;$name;late$" 1)" "$late" 40
    done <cases
    timing_near "$(jq '.predictions[0].seconds' run/report.json)" \
        "$(total run/values.csv time ';late$' 1)" 20
}

@test "a wait is found, and traced to its cause, through each newer call" {
    on_each_mpi check_waits
}

# check_large PROGRAM RANKS: with the calls renamed, its records are still those in expected/.
check_large() {
    awk 'BEGIN { print "#include <mpi.h>" }
        /^MPI_.*:(number|displacement)[ [].*:(comm|win|file|message)|^MPI_File_.*:number / {
            print "#define", $1, $1 "_c" }' "$TABLE" >large.h
    "$MPICC" -g -pthread -DLARGE_COUNTS -include large.h "$PROGRAMS/$1.c" -o "large-$1"
    measure "$1" "$2" "./large-$1"
    sed -i 's/Tag: 41, Length: 4$/Tag: 41, Length: 8/' "$1/events.txt" # see records.bats
    records "$1" | grep -v many_requests >found
    between "$(grep -c '_c ' found)" 10 1000
    sed 's/_c\b//g' found | diff "$BATS_TEST_DIRNAME/expected/$1.txt" -
}

@test "the large-count forms have the records of the plain ones" {
    use_mpi4
    check_large messages 2
    check_large collectives 3
    check_large one-sided 2
}

# Keeps the rank, case, operation, root and bytes of each collective.
bytes_of_collectives() {
    sed -n -E 's/ MPI_\w+ \w+_(END|COMPLETE) ([A-Z_]+).* (Root=\w+ )Sent/ \2 \3Sent/p; t
        s/ MPI_\w+ \w+_(END|COMPLETE) ([A-Z_]+).* Sent/ \2 Sent/p' | sed 's/ (of .*//'
}

check_persistent() {
    awk 'BEGIN { print "#include \"common.h\"\nstatic MPI_Request once;" }
        /\+persistent/ { name = substr($1, 5, length($1) - 9)
            print "#define MPI_" name "(...) (PERSISTENT(" name ", __VA_ARGS__, MPI_INFO_NULL, &once), \\"
            print "    MPI_Start(&once), MPI_Wait(&once, IGNORE), MPI_Request_free(&once))" }' \
        "$TABLE" >persistent.h
    "$MPICC" -g -I"$PROGRAMS" -include persistent.h "$PROGRAMS/collectives.c" -o persistent
    measure collectives 3 ./persistent
    refute grep -q MPI_COLLECTIVE_END collectives/events.txt
    diff <(bytes_of_collectives <"$BATS_TEST_DIRNAME/expected/collectives.txt" | required bytes) \
        <(records collectives | bytes_of_collectives)
    analyse collectives
    refute grep -i -e partial -e warning collectives/findings.txt
}

@test "persistent collectives have the bytes of the blocking ones" {
    on_each_mpi check_persistent
}

# check_binding NUMBER [SUFFIX FLAG]
check_binding() {
    [ -n "$MPIFC" ] || skip "$ABI has no Fortran compiler"
    "$MPIFC" -g -w -fallow-argument-mismatch -DBINDING="$1" "${@:3}" "$PROGRAMS/mpi4.F90" -o fortran
    measure "f$1" 2 ./fortran
    equals "$(entered "f$1" 0)" "MPI_Session_init MPI_Comm_create_from_group MPI_Allgatherv${2:-} \
MPI_Isendrecv${2:-} MPI_Wait MPI_Allreduce_init${2:-} MPI_Start MPI_Wait MPI_Request_free MPI_Psend_init \
MPI_Start MPI_Pready MPI_Pready_range MPI_Wait MPI_Request_free MPI_Comm_free MPI_Session_finalize"
    all_received "f$1" 3
    records "f$1" >found
    grep -q '^1 .* ALLGATHERV Sent=16 Received=12' found
    grep -q '^1 .* ALLREDUCE instr::persistent Sent=16 Received=16' found
    grep -q '^0 .* MPI_Pready_range MPI_ISEND Receiver=1 instr::partitioned Tag=2 Length=16' found
    grep -A 1 "^ENTER.*\"MPI_Isendrecv${2:-}\"" "f$1/events.txt" |
        grep -q "mpi4.F90:$(line_of "$PROGRAMS/mpi4.F90" 'call MPI_Isendrecv')\""
}

@test "each Fortran binding, and the large counts of mpi_f08" {
    use_mpi4
    check_binding 77
    check_binding 90
    check_binding 2008
    check_binding 2008 _c -DLARGE
}

@test "where MPICH does not say what MPI_Isendrecv received, the report does, and blames no clock" {
    use_mpi4
    cat >wild.c <<'END'
#include "common.h"
int main(void)
{
    MPI_Request request;
    start(MPI_THREAD_SINGLE);
    MPI_Isendrecv_replace(&ranks, 1, MPI_INT, 1 - rank, 1, MPI_ANY_SOURCE, 1, WORLD, &request);
    MPI_Wait(&request, IGNORE);
    return MPI_Finalize();
}
END
    "$MPICC" -I"$PROGRAMS" wild.c -o wild
    measure wild.run 2 ./wild
    equals "$(grep -c -E '^MPI_(ISEND|IRECV) ' wild.run/events.txt)" 2
    analyse wild.run
    contains "$(tr -s ' \n' ' ' <wild.run/findings.txt)" "MPI_Isendrecv received with a wildcard"
    refute grep -i clock wild.run/findings.txt
}
