# The program as the root of what `instr run` records, and jobs of several programs.
load ../helpers
load ../mpi/mpi

# Sleeps for 0.1 s before, between and after its MPI calls.
build_sleepers() {
    use_any
    [ ! -e ocean ] || return 0
    cat >sleeper.c <<'END'
#include <mpi.h>
#include <unistd.h>
int main(int argc, char **argv)
{
    usleep(100000);
    MPI_Init(&argc, &argv);
    usleep(100000);
    MPI_Barrier(MPI_COMM_WORLD);
    MPI_Finalize();
    usleep(100000);
    return 0;
}
END
    "$MPICC" -g sleeper.c -o ocean
    instr-cc --instr-mpi="$ABI" sleeper.c -o air
}

# at_least SECONDS LIMIT: a sleep is never shorter than asked.
at_least() {
    awk -v got="$1" -v limit="$2" 'BEGIN { exit !(got >= 0.99 * limit && got < 100) }' || stop_test "$1 s, not $2"
}

@test "a trace of instr run lies between ProgramBegin and ProgramEnd, with the region that Scalasca needs" {
    build_sleepers
    measure alone 1 ./ocean
    equals "$(awk '$2 == 0 { print $1 }' alone/events.txt | sed -n '1p; $p' | xargs)" "PROGRAM_BEGIN PROGRAM_END"
    otf2-print -G alone/trace.otf2 |
        grep -q '^REGION .*Name: "ocean".*Aka. "ocean".*Role: ARTIFICIAL, Paradigm: MEASUREMENT_SYSTEM'
    analyse alone
    at_least "$(total alone/values.csv comp '^ocean$')" 0.3
    equals "$(total alone/values.csv visits '^ocean;main;MPI_Barrier$')" 1
}

@test "each program of a job has its root and its computation, in a trace and in a profile" {
    build_sleepers
    for mode in trace profile; do
        INSTR_MODE=$mode INSTR_DIR=$mode launch 1 instr run -- ./ocean : -n 1 ./air
        [ $mode = profile ] || pattern-analyzer trace | grep '^ocean + air: '
        instr dump $mode --csv -m comp -m visits >values.csv
        at_least "$(total values.csv comp '^ocean [+] air;ocean$' 0)" 0.3
        at_least "$(total values.csv comp '^ocean [+] air;air;main$' 1)" 0.3
        no_path values.csv '^ocean [+] air;ocean' 1
        no_path values.csv '^ocean [+] air;air' 0
    done
}

@test "ProgramBegin alone tells the programs apart, as in Score-P's traces" {
    build_sleepers
    cp ocean land
    launch 1 instr run -o begun -- ./ocean : -n 1 instr run -o begun -- ./land
    LC_ALL=C sed -i 's/instr::program/other::program/' begun/trace.def
    analyse begun
    equals "$(total begun/values.csv visits '^ocean [+] land;land;main;MPI_Barrier$' 1)" 1
}

@test "sealing ends the program of a killed run" {
    cd "$BATS_TEST_TMPDIR"
    cat >dies.c <<'END'
#include <pthread.h>
#include <signal.h>
static void *nothing(void *unused) { return unused; }
int main(void)
{
    pthread_t thread;
    pthread_create(&thread, 0, nothing, 0);
    pthread_join(thread, 0);
    raise(SIGTERM);
}
END
    cc -pthread dies.c -o dies
    run -143 instr run -o run -- ./dies
    instr recover run
    print_events run
    equals "$(awk '$2 == 0 { print $1 }' run/events.txt | sed -n '1p; $p' | xargs)" "PROGRAM_BEGIN PROGRAM_END"
}
