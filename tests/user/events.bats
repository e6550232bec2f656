#!/usr/bin/env bats
# <instr/instr.h> in C, C++ and Fortran.
load ../helpers
load user

setup_file() {
    cd "$BATS_FILE_TMPDIR" || return
    instr-cc -O0 -fopenmp -pthread --instr-functions=all "$HERE/events.c" -o events
}

setup() {
    cd "$BATS_FILE_TMPDIR" || return
    export INSTR_THROTTLE=off
}

@test "events and stages nest in the call tree, with their flops and bytes, in both modes" {
    for mode in trace profile; do
        INSTR_MODE=$mode measure "nest-$mode" ./events nest
        values=nest-$mode/values.csv
        equals "$(total "$values" flops '^main;nest;Setup;visit;Inner$')" 1
        equals "$(total "$values" flops ';Setup;=Mesh.*;Inner$')" 20
        equals "$(total "$values" memory_bytes ';Outer;visit;Inner$')" 32000
        equals "$(total "$values" visits 'Inner$')" 3
        equals "$(total "$values" flops)" 4321
        refute grep -q '"' "nest-$mode.err"
    done
}

@test "a stage leaves out its inner stages, and an event inside itself counts once" {
    INSTR_SUMMARY=csv measure sums ./events nest
    equals "$(figure sums.out Setup '' flops_total)" 1
    equals "$(figure sums.out 'Main Stage' Outer flops_total)" 4300
    equals "$(figure sums.out 'Main Stage' Outer count_max)" 1
    equals "$(figure sums.out '' '' flops_total)" 4321
    contains "$(cat sums.out)" "event,\"'=Mesh, \"\"fine\"\"\",Inner,1,"
}

@test "POSIX and OpenMP threads register and log at once" {
    for mode in trace profile; do
        INSTR_SUMMARY=csv INSTR_MODE=$mode measure "threads-$mode" ./events threads
        equals "$(figure "threads-$mode.out" 'Main Stage' Work count_max)" 4000
        equals "$(figure "threads-$mode.out" 'Main Stage' Work flops_total)" 8000
        equals "$(figure "threads-$mode.out" 'Main Stage' Inner count_max)" 4
        equals "$(figure "threads-$mode.out" 'Main Stage' Outer count_max)" 1
        equals "$(figure "threads-$mode.out" 'Main Stage' Outer flops_total)" 20
    done
}

@test "switching recording inside an event is no mistake" {
    measure off ./events off
    equals "$(total off/values.csv visits 'Outer$')" 1
    equals "$(total off/values.csv visits 'Inner$')" 1
    equals "$(total off/values.csv flops 'Outer$')" 1
    equals "$(total off/values.csv flops 'switch_off;visit;Inner$')" 10
    refute grep -q '"' off.err
}

@test "events nest 400 deep" {
    measure deep ./events deep
    equals "$(total deep/values.csv visits 'Outer$')" 400
    refute grep -q '"' deep.err
}

@test "each mistake is named once, and the trace stays valid" {
    measure mistakes ./events mistakes
    said=$(cat mistakes.err)
    equals "$(grep -c '"Outer" ended while the event "Inner" was open' mistakes.err)" 1
    contains "$said" '"Inner" was ignored: it is not open on this thread, where the innermost event is "Outer"'
    contains "$said" 'instr_stage_pop found no open stage'
    contains "$said" 'instr_log_flops was given a negative'
    contains "$said" 'instr_log_bytes was given a negative'
    contains "$said" 'instr_event_register was given no name'
    contains "$said" '"Left open" outlived the function'
    contains "$said" '"Inner" began outside an OpenMP construct'
    equals "$(total mistakes/values.csv visits 'make_mistakes;Outer$')" 1001
    equals "$(total mistakes/values.csv flops)" 8
    contains "$(tr -s ' \n' ' ' <mistakes/findings.txt)" '"Outer" ended while'
}

@test "INSTR_LOG_TRACE shows where a killed program stood" {
    INSTR_LOG_TRACE=1 INSTR_DIR=killed run ./events die
    equals "$status" 137
    equals "$(sed -E 's/ +[0-9]+\.[0-9]{6} s / T/' <<<"$output")" "instr: rank 0 thread 0 T begin Outer
instr: rank 0 thread 0 T   begin Inner
instr: rank 0 thread 0 T   end Inner"
}

@test "INSTR_MODE=off records and says nothing" {
    INSTR_MODE=off INSTR_DIR=nothing run -0 ./events nest
    equals "$output" ""
    [ ! -e nothing ]
}

@test "without the wrapper, C and C++ keep no symbol of ours" {
    cc -std=c99 -Wall -Wextra -Wno-unknown-pragmas -Werror -D_GNU_SOURCE -I"$STAGE/include" \
        -pthread "$HERE/events.c" -o plain
    ./plain nest
    c++ -Wall -Wextra -Werror -I"$STAGE/include" "$HERE/guards.cpp" -o plain++
    ./plain++
    nm plain plain++ >symbols
    refute grep -q instr symbols
}

@test "the C++ guards survive exceptions, with every function probed" {
    for compiler in clang gcc; do
        instr-c++ --instr-compiler=$compiler -O0 --instr-functions=all "$HERE/guards.cpp" -o guards
        measure "guards-$compiler" ./guards
        values=guards-$compiler/values.csv
        equals "$(total "$values" flops '^main;Solve;Attempt;fail[^;]*;Failing$')" 6
        equals "$(total "$values" flops '^main;Solve$')" 200
        refute grep -q '"' "guards-$compiler.err"
    done
}

@test "the Fortran module works with the wrapper, and needs no library without" {
    need_command gfortran
    instr-fc "$STAGE/include/instr/instr.F90" "$HERE/events.f90" -o fortran
    measure fortran-run ./fortran
    equals "$(total fortran-run/values.csv visits ';Solve;Kernel$')" 3
    equals "$(total fortran-run/values.csv flops ';Solve;Kernel$')" 30
    equals "$(total fortran-run/values.csv memory_bytes)" 320

    gfortran -std=f2008 -Wall -Wextra -Werror "$STAGE/include/instr/instr.F90" \
        "$HERE/events.f90" -o plain-fortran
    ./plain-fortran
}
