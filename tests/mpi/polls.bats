# Polling through the program's own functions, and the callers that `instr run` finds.
load ../helpers
load mpi

setup() {
    use_any
    [ -e probed ] || instr-cc --instr-mpi="$ABI" --instr-functions=all -O1 -pthread \
        "$PROGRAMS/polling.c" -o probed
    build polling
}

# visits DIR PATH [RANK [THREAD]]
visits() {
    total "$1/values.csv" visits "${@:2}"
}

# is_counted DIR [RANK THREAD]: it has the visits of the scene `counted`.
is_counted() {
    equals "$(visits "$1" 'counted;progress$' "${@:2}")" 100001
    equals "$(visits "$1" 'counted;progress;test$' "${@:2}")" 100001
    equals "$(visits "$1" 'counted;progress;test;MPI_Test$' "${@:2}")" 100001
    equals "$(visits "$1" 'counted;peek;MPI_Iprobe$' "${@:2}")" 25000
    equals "$(visits "$1" 'counted;MPI_Wait$' "${@:2}")" 100000
    refute grep -q ',-[0-9]' "$1/values.csv"
}

# is_small DIR: without folding it would have over 300,000 visits.
is_small() {
    print_events "$1"
    between "$(grep -c '^ENTER' "$1/events.txt")" 10 40000
}

@test "polls through two wrappers, with other polls and work between, are folded and counted" {
    INSTR_THROTTLE=off INSTR_DIR=counted launch 1 ./probed counted
    is_small counted
    all_received counted 1
    analyse counted
    is_counted counted
    equals "$(visits counted 'counted;chore$')" 100000
    between "$(total counted/values.csv time 'counted;nap$')" 0.02 10

    INSTR_MODE=profile INSTR_DIR=profile launch 1 ./probed counted
    instr dump profile --csv >profile/values.csv
    is_counted profile
}

@test "each thread folds its own, and what runs between polls is still throttled" {
    INSTR_DIR=threads launch 1 ./probed threads
    is_small threads
    analyse threads
    is_counted threads 0 1
    equals "$(visits threads 'MPI_Test$')" 200002
    contains "$(cat threads/findings.txt)" "everywhere: chore."
}

@test "a wait by polling through wrappers has its cause, and is not the wrappers' computation" {
    rm -rf late # of an earlier try
    INSTR_DIR=late launch 2 ./probed late
    is_small late
    analyse late
    contains "$(cat late/findings.txt)" "Cause: nap()"
    between "$(total late/values.csv mpi_polling_wait 'peek;MPI_Iprobe$' 0)" 0.01 10
    timing_near "$(total late/values.csv mpi_polling_wait 'late;' 0)" 0.27 25
}

@test "under instr run, the loop around quick polls is a part of their wait" {
    OMPI_MCA_mpi_yield_when_idle=0 measure spinning 2 ./polling late
    analyse spinning
    timing_near "$(total spinning/values.csv mpi_polling_wait 'late;' 0)" 0.27 25
}

@test "a kill after folded polls keeps them, and finds the function that followed" {
    INSTR_DIR=killed launch 1 ./probed killed || true
    instr recover killed
    is_small killed
    pattern-analyzer killed >killed/findings.txt || true
    contains "$(cat killed/findings.txt)" "stood in perish()"
    instr dump killed --csv >killed/values.csv
    equals "$(visits killed 'killed;peek;MPI_Iprobe$')" 100000
}

@test "under instr run, a caller counts each poll below it, in a trace and in a profile" {
    measure unwound 1 ./polling counted
    is_small unwound
    analyse unwound
    is_counted unwound
    launch 1 instr run --mode profile -o unwound-profile -- ./polling counted
    instr dump unwound-profile --csv >unwound-profile/values.csv
    is_counted unwound-profile
}

@test "callers that stay the same are written once, and have only their calls' time and visits" {
    measure steady 1 ./polling steady
    equals "$(grep -c '^ENTER.*"reduce"' steady/events.txt)" 1
    analyse steady
    equals "$(visits steady 'main;steady$')" 1000
    equals "$(visits steady 'main;steady;reduce$')" 1000
    equals "$(total_or_zero steady/values.csv time ';(main|steady|reduce)$')" 0
    between "$(total steady/values.csv time '^polling$')" 0.05 10
    equals "$(instr export steady --format csv -o - | grep -c ',reduce,')" 1000

    printf 'SCOREP_REGION_NAMES_BEGIN EXCLUDE * SCOREP_REGION_NAMES_END\n' >all.filter
    instr score steady --filter all.filter --csv >score.csv
    equals "$(cell score.csv excluded region=reduce)" 0
}

@test "a kill between two calls does not place the rank in their callers" {
    launch 1 instr run -o between -- ./polling steady and-die || true
    instr recover between
    print_events between
    pattern-analyzer between >between/findings.txt || true
    contains "$(cat between/findings.txt)" "The run was killed"
    refute grep -q 'instr::unfinished' between/events.txt
}
