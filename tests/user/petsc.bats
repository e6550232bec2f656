#!/usr/bin/env bats
# PETSc's own log is the judge of what we record.
load ../helpers
load user

setup_file() {
    [ -n "$OPENMPI_MPIRUN" ] || skip "this build has no Open MPI"
    pkg-config --exists 'petsc >= 3.17' 'petsc < 3.20' || skip "no PETSc from 3.17 to 3.19 is installed"
    cd "$BATS_FILE_TMPDIR" || return
    local flags
    read -ra flags < <(pkg-config --cflags --libs petsc)
    instr-cc "$HERE/laplace.c" "${flags[@]}" -o rebuilt
    "$OPENMPI_MPICC" "$HERE/laplace.c" "${flags[@]}" -o plain
    timeout -k 5 120 "$OPENMPI_MPIRUN" -n 2 ./plain -log_view :plain.csv:ascii_csv </dev/null
    events_of_log plain.csv >expected
}

setup() {
    cd "$BATS_FILE_TMPDIR" || return
    export INSTR_SUMMARY=csv
}

# Each prints the stage, event, largest count and total flops of every event and stage that
# was used.
events_of_log() {
    awk -F, 'NR > 1 && ($2 == "summary" ? $5 : $4) > 0 {
            key = $1 "," ($2 == "summary" ? "" : $2)
            count[key] = $4 > count[key] ? $4 : count[key]
            flops[key] += $9
        }
        END { for (key in count) print key "," count[key] "," flops[key] }' "$1" | sort
}

events_of_summary() {
    awk -F, '$1 == "event" || $1 == "stage" { print $2 "," $3 "," $4 "," $10 }' "$1" | sort
}

@test "a rebuilt program has the counts and flops of -log_view, without that option" {
    contains "$(cat expected)" "Main Stage,Late,1,640"
    contains "$(cat expected)" "Solution,MatMult,"
    measure linked "$OPENMPI_MPIRUN" -n 2 ./rebuilt
    diff expected <(events_of_summary linked.out)
    between "$(total linked/values.csv visits '^main;Solution;solve;KSPSolve;.*VecNorm;MPI_Allreduce$')" 2 1000
    refute grep -q '"' linked.err
}

@test "so has one under instr run, and its own -log_view stays the same" {
    INSTR_MODE=profile measure preloaded "$OPENMPI_MPIRUN" -n 2 instr run -- ./plain \
        -log_view :preloaded.csv:ascii_csv
    diff expected <(events_of_summary preloaded.out)
    diff expected <(events_of_log preloaded.csv)
}
