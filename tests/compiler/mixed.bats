# By default C is compiled by Clang and Fortran by gfortran, whose OpenMP runtimes differ.
# shellcheck disable=SC2016 # Fortran's directives hold a dollar
load ../helpers
load common

setup() {
    need_plugin clang
    need_plugin gcc
    need_command gfortran
    cd "$BATS_TEST_TMPDIR" || return
    instr-cc -O1 -fopenmp -fPIC -c "$PROGRAMS/mixed-c.c"
    instr-fc -O1 -fopenmp -c "$PROGRAMS/mixed.f90"
}

# Each language has a team of its own, and C shares out a loop in Fortran's.
is_one_program() {
    equals "$output" ""
    run -0 measure ./app
    refute contains "$output" arning
    equals "$(cat output)" "3 3 4950"
    pattern-analyzer run >findings
    refute contains "$(cat findings)" rewritten
    instr dump run --csv >values.csv
    equals "$(total values.csv visits 'MAIN;!.omp parallel @mixed.f90:[0-9]+$')" 6
    equals "$(total values.csv visits 'MAIN;count_in_c_;!.omp parallel @mixed-c.c:[0-9]+$')" 3
    equals "$(total values.csv visits 'share_in_c_;!.omp for @mixed-c.c:[0-9]+$')" 3
}

@test "C and Fortran with OpenMP link and are recorded, whichever wrapper links" {
    run -0 instr-fc -fopenmp mixed.o mixed-c.o -o app
    is_one_program
    run -0 instr-cc -fopenmp mixed.o mixed-c.o -lgomp -lgfortran -o app
    is_one_program
}

@test "so they are from an archive or a shared library, and with both runtimes named as CMake does" {
    ar rcs libpart.a mixed-c.o
    run -0 instr-fc mixed.o -L. -lpart -lgomp -o app
    is_one_program
    instr-cc -fopenmp -shared mixed-c.o -o libshared.so
    run -0 instr-fc -fopenmp mixed.o ./libshared.so -o app
    is_one_program
    run -0 instr-fc mixed.o mixed-c.o "$(gfortran -print-file-name=libgomp.so)" \
        "$(ldd libshared.so | awk '/libomp/ { print $3 }')" -o app
    is_one_program
}

@test "the link warns of a call that only libgomp has" {
    printf 'subroutine wide()\nuse omp_lib\ncall omp_set_num_threads(2_8)\nend\n' >wide.f90
    run -0 instr-fc -fopenmp mixed.o mixed-c.o wide.f90 -o app
    contains "$output" "libomp lacks omp_set_num_threads_8_; build all of it with --instr-compiler=gcc"
}

@test "Clang's objects are found behind -Wl and in LIBRARY_PATH, and a missing -fopenmp stays an error" {
    ar rcs libpart.a mixed-c.o
    LIBRARY_PATH=$PWD run -0 instr-fc -fopenmp mixed.o -lpart -o app
    equals "$output" ""
    run -0 instr-fc -fopenmp mixed.o -Wl,--whole-archive,libpart.a,--no-whole-archive -o app
    contains "$output" "the errors above are mended"
    output=
    is_one_program

    instr-cc --instr-compiler=gcc -fopenmp -c "$PROGRAMS/mixed-c.c"
    run -1 instr-fc mixed.o mixed-c.o -o unlinked
    [ ! -e unlinked ]
}

@test "the link warns if both languages have critical sections" {
    printf 'subroutine one(n)\n!$omp critical\nn = n + 1\n!$omp end critical\nend\n' >one.f90
    printf 'void other(int *n) {\n#pragma omp critical\n++*n;\n}\n' >other.c
    instr-cc -fopenmp -c other.c
    run -0 instr-fc -fopenmp mixed.o mixed-c.o one.f90 other.o -o app
    contains "$output" "critical sections that Clang compiled do not exclude"
}

@test "a libgomp that is loaded beside libomp does not take the program's cores" {
    [ "$(nproc)" -gt 1 ] || skip "this machine has one core"
    printf 'subroutine team()\n!$omp parallel\n!$omp end parallel\nend\n' >team.f90
    instr-fc -fopenmp -shared -fPIC team.f90 -o libteam.so
    printf '%s\n' '#include <omp.h>' '#include <stdio.h>' 'void team_(void);' \
        'int main(void) { team_(); printf("%d", omp_get_num_procs()); }' >app.c
    instr-cc -fopenmp app.c ./libteam.so -o app
    contains "$(ldd app)" libgomp
    OMP_PLACES=threads measure ./app
    equals "$(cat output)" "$(nproc)"
}
