#!/usr/bin/env bats
# `instr rewrite`, and rewriting in the wrapper compilers.
load ../helpers

setup() {
    cd "$BATS_TEST_TMPDIR" || return
    printf '%s\n' 'void f(int *n) {' '#pragma omp parallel' '  *n = 1;' '}' >simple.c
}

@test "the result goes to stdout, and notes to stderr" {
    printf '%s\n' 'void g(int *a) {' '#pragma omp simd' 'for (int i = 0; i < 8; i++) a[i] = 0; }' \
        >>simple.c
    run -0 --separate-stderr instr rewrite simple.c
    contains "$output" "|parallel|2|3||$PWD/simple.c"
    # shellcheck disable=SC2154
    contains "$stderr" "simple.c:6: note: 'omp simd' is left as it is"
}

@test "a file without directives comes out as it went in" {
    printf 'int x; /* #pragma omp parallel */' >plain.c
    instr rewrite plain.c | cmp - plain.c
}

@test "the source is never overwritten" {
    cp simple.c saved.c
    run -1 instr rewrite simple.c -o ./simple.c
    cmp simple.c saved.c
}

@test "a wrong manual directive names its place, and leaves no output" {
    printf '%s\n' 'void f(void) {' '#pragma pomp inst begin(a)' '#pragma pomp inst end(b)' '}' >bad.c
    run -1 instr rewrite bad.c -o out.c
    contains "$output" "bad.c:3: 'inst end(b)' does not match the innermost open region, 'a' of line 2"
    [ ! -e out.c ]
}

@test "an unknown suffix needs --language" {
    cp simple.c simple.txt
    run -2 instr rewrite simple.txt
    contains "$output" --language
    run -0 instr rewrite --language c simple.txt
    contains "$output" POMP_Fork
}

@test "errors in rewritten code name the user's file, line and column" {
    printf '%s\n' 'void f(int n) {' '#pragma omp parallel default(none)' '  n++; oops = 1;' '}' >e.c
    instr rewrite -q e.c -o out.c
    run -1 gcc -fopenmp -fdiagnostics-column-unit=byte -c out.c
    contains "$output" 'e.c:3:8: error'
}

@test "default(none) still reports a variable that was left out" {
    printf '%s\n' 'void f(int *a) {' '#pragma omp parallel for default(none)' \
        'for (int i = 0; i < 8; i++) a[i] = 0; }' >none.c
    instr rewrite -q none.c -o out.c
    run -1 gcc -fopenmp -c out.c
    contains "$output" 'not specified in enclosing'
}

@test "a feature macro before the first include keeps its effect" {
    { printf '%s\n' '#define _GNU_SOURCE' '#include <sched.h>' 'int cpus = CPU_SETSIZE;'; cat simple.c; } >gnu.c
    instr rewrite -q gnu.c -o out.c
    gcc -std=c89 -pedantic -Werror -fopenmp -c out.c
}

@test "the wrapper sees headers and macros, and leaves only the user's names behind" {
    mkdir src
    printf '%s\n' '#define OMP(x) _Pragma(#x)' 'static void count(int *n) {' 'OMP(omp atomic)' \
        '  ++*n;' '}' >src/count.h
    printf '%s\n' '#include "count.h"' 'void f(int *n) {' 'OMP(omp parallel) count(n);' '}' >src/a.c
    instr-cc --instr-compiler=gcc -g -fopenmp -MD -c src/a.c
    contains "$(strings a.o)" "|atomic|3|4||$PWD/src/count.h"
    contains "$(strings a.o)" "|parallel|3|3||$PWD/src/a.c"
    contains "$(tr -d '\\\n' <a.d)" 'a.o: src/a.c'
    contains "$(cat a.d)" src/count.h
    contains "$(readelf --debug-dump=info a.o 2>/dev/null | grep -m 1 DW_AT_name)" ' src/a.c'
    equals "$(echo src/*)" 'src/a.c src/count.h'
}

@test "GCC 14's -fdeps- options go wherever -MD goes, and nowhere else" {
    cat >gcc <<'END'
#!/bin/bash
echo " $* " >>"${0%/*}/commands"
for word; do [[ $word == -fdeps-* ]] || words+=("$word"); done
exec gcc "${words[@]}"
END
    chmod +x gcc
    instr-cc --instr-compiler=./gcc -fopenmp -MD -fdeps-format=p1689r5 -c simple.c
    contains "$(strings simple.o)" "|parallel|"
    equals "$(grep -e ' -fdeps-format=p1689r5 ' commands)" "$(grep -e ' -MD ' commands)"
    contains "$(cat commands)" ' -MD '
}

@test "the wrapper rewrites fixed form that starts with a comment" {
    need_command gfortran
    printf '%s\n' 'c-----' '      subroutine s' "c\$omp barrier" '      end' >s.f
    run -0 instr-fc --instr-compiler=gfortran -g -fopenmp -c s.f
    equals "$output" ''
    contains "$(strings s.o)" "|barrier|3|3||$PWD/s.f"
    contains "$(readelf --debug-dump=info s.o 2>/dev/null | grep -m 1 DW_AT_name)" ' s.f'
}
