load ../helpers
load common

setup() {
    need_plugin gcc
    need_library libinstr-omp.so
    cd "$BATS_TEST_TMPDIR" || return
    mkdir "my src" scratch
    export TMPDIR=$PWD/scratch
    cp "$PROGRAMS"/team.* "my src"
}

TEAM="main{!\$omp parallel @team.c:21{!\$omp for @team.c:23{"

@test "a rewritten file keeps its name in __FILE__, -MD and debug information" {
    instr-cc --instr-compiler=gcc -fopenmp -g -MMD -MP -c "my src/team.c"
    equals "$(head -n 1 team.d)" 'team.o: my\ src/team.c my\ src/team.h'
    refute grep -q scratch/instr- team.o
    instr-cc --instr-compiler=gcc -fopenmp team.o -o app
    measure ./app
    equals "$(cat output)" "my src/team.c:28 sum 6"
    contains "$(tree_of run)" "$TEAM"
    equals "$(ls scratch)" ""
    equals "$(ls "my src")" "$(cd "$PROGRAMS" && ls team.*)"
}

@test "OMPT and rewriting give one tree, with no node for the outlined body" {
    need_plugin clang
    for way in "clang ompt" "clang rewrite" "gcc rewrite"; do
        instr-cc --instr-compiler="${way% *}" --instr-omp="${way#* }" -O2 -Werror -fopenmp -MD \
            "my src/team.c" -o app -lm
        contains "$(cat app.d)" 'app: my\ src/team.c'
        measure ./app
        contains "$(tree_of run)" "${TEAM}work "
    done
}

@test "warnings and errors in a rewritten file are the compiler's own" {
    for flags in "-Wall -DWARN" "-Wall -DWARN -Werror" "-DFAIL"; do
        read -ra words <<<"$flags"
        run gcc -fopenmp "${words[@]}" -c "my src/team.c"
        expected="$status $output"
        contains "$output" team.c:
        run instr-cc --instr-compiler=gcc -fopenmp "${words[@]}" -c "my src/team.c"
        equals "$status $output" "$expected"
    done
    equals "$(ls scratch)" ""
}

@test "a link with -lgomp and no -fopenmp records the threads" {
    instr-cc --instr-compiler=gcc -fopenmp -c "my src/team.c"
    for omp in rewrite none; do
        instr-cc --instr-compiler=gcc --instr-omp=$omp team.o -lgomp -o app
        measure ./app
        equals "$(otf2-print -G run/trace.otf2 | grep -c '^LOCATION ')" 2
    done
}

@test "sources of one name compile at once" {
    for i in 1 2 3 4; do
        instr-cc --instr-compiler=gcc -fopenmp -DCOUNT=$i -c "my src/team.c" -o $i.o &
        compilers+=($!)
    done
    # By process: a bare wait would include the timer of bats.
    wait "${compilers[@]}"
    for i in 2 4; do
        instr-cc --instr-compiler=gcc -fopenmp $i.o -o app
        contains "$(INSTR_MODE=off ./app)" "sum $((i * (i - 1) / 2))"
    done
}

@test "an interrupt leaves no temporary file" {
    # shellcheck disable=SC2016
    printf '#!/bin/sh\ncase "$*" in *-fsyntax-only*) kill $PPID; exec sleep 20;; esac\nexec gcc "$@"\n' >slow-gcc
    chmod +x slow-gcc
    run -143 instr-cc --instr-compiler=./slow-gcc -fopenmp -c "my src/team.c"
    equals "$(ls scratch)" ""
}

@test "Fortran is rewritten through cpp, with INCLUDE lines and an earlier source's module" {
    need_command gfortran
    printf 'module sizes\n  integer, parameter :: factor = 2\nend module\n' >sizes.f90
    instr-fc -fopenmp -g -DCOUNT=4 sizes.f90 "my src/team.F90" -o app
    refute grep -q scratch/instr- app
    measure ./app
    equals "$(cat output)" "sum 20"
    contains "$(tree_of run)" "MAIN{!\$omp parallel @team.F90:7{!\$omp do @team.F90:7"
}

@test "Flang names the user's source and lines both ways, and libomp stays quiet" {
    need_plugin clang
    instr-fc --instr-compiler=flang --version || skip "Flang is not installed"
    printf 'module sizes\n  integer, parameter :: factor = 2\nend module\n' >sizes.f90
    for omp in ompt rewrite; do
        run -0 instr-fc --instr-compiler=flang --instr-omp=$omp -fopenmp -DCOUNT=4 sizes.f90 \
            "my src/team.F90" -o app
        equals "$output" ""
        run -0 measure ./app
        refute contains "$output" "OMP: Warning"
        contains "$(tree_of run)" "MAIN{!\$omp parallel @team.F90:7{!\$omp "
        [[ $(tree_of run) =~ omp\ (do|for)\ @team.F90:7 ]]
        equals "$(place_of run MAIN)" "$(realpath "my src/team.F90"):2-12"
    done
}

@test "the link names an object or archive whose OpenMP is neither rewritten nor run by a shared libgomp" {
    printf 'void spin(void) {\n#pragma omp parallel\n;\n}\n' >plain.c
    gcc -fopenmp -c plain.c
    instr-cc --instr-compiler=gcc -fopenmp -c "my src/team.c"
    ar rcs libmixed.a team.o plain.o
    local link=(instr-cc --instr-compiler=gcc -pthread -o app) static
    static=$(gcc -print-file-name=libgomp.a)

    run -0 "${link[@]}" team.o plain.o "$static"
    contains "$output" "note: the parallel regions in plain.o were not rewritten"
    run -0 "${link[@]}" -L. -lmixed "$static"
    contains "$output" "note: the parallel regions in ./libmixed.a were not rewritten"
    run -0 "${link[@]}" team.o "$static"
    equals "$output" ""
    run -0 "${link[@]}" -fopenmp team.o plain.o
    equals "$output" ""
    run -0 "${link[@]}" --instr-omp=none team.o plain.o "$static"
    equals "$output" ""
}

@test "assembly can go to the standard output" {
    contains "$(instr-cc --instr-compiler=gcc -fopenmp -S -o - "my src/team.c")" GOMP_parallel
}

@test "a build has one note for all that is left as it is, and counts a header's constructs once" {
    loop() { printf 'static inline void %s(int *a) {\n#pragma omp simd\nfor (int i = 0; i < 9; i++) a[i]++;\n}\n' "$1"; }
    loop shared >loops.h
    local cc=(instr-cc --instr-compiler=gcc -fopenmp)
    for name in first second; do
        { echo '#include "loops.h"' && loop $name; } >$name.c
        run -0 "${cc[@]}" -c $name.c
        equals "$output" ""
    done
    ar rcs libloops.a second.o
    run -0 "${cc[@]}" "my src/team.c" first.o -L. -lloops -o app
    equals "${#lines[@]}" 1
    contains "$output" "in 3 places, which a link with --instr-verbose lists. The first is loops.h:2: 'omp simd' is left"
    run -0 "${cc[@]}" --instr-verbose "my src/team.c" first.o -L. -lloops -o app
    contains "$output" "note: second.c:3: 'omp simd' is left as it is"
}
