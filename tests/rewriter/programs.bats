#!/usr/bin/env bats
# Rewritten programs print what the originals print, and make the calls in their .paths file.
load ../helpers

setup_file() {
    cd "$BATS_FILE_TMPDIR" || return
    cc -c -I"$SRCDIR/include" "$BATS_TEST_DIRNAME/pomp-log.c"
}

setup() {
    cd "$BATS_TEST_TMPDIR" || return
    programs=$BATS_TEST_DIRNAME/programs
    export OMP_NUM_THREADS=2
}

# behaves COMPILER PROGRAM REWRITTEN [FLAG...]
behaves() {
    "$1" -w -fopenmp "$programs/$2" -o plain
    "$1" -w -fopenmp -I"$programs" "${@:4}" "$3" "$BATS_FILE_TMPDIR/pomp-log.o" -o rewritten
    ./plain >wanted
    POMP_LOG=log ./rewritten >got
    diff wanted got
    LC_ALL=C sort log | diff "$programs/$2.paths" -
}

# as_written COMPILER PROGRAM
as_written() {
    need_command "$1"
    instr rewrite "$programs/$2" -o "new.${2##*.}"
    behaves "$1" "$2" "new.${2##*.}"
}

# preprocessed COMPILER PROGRAM SUFFIX
preprocessed() {
    need_command "$1"
    "$1" -w -fopenmp -E "$programs/$2" -o "old.$3"
    instr rewrite --preprocessed "old.$3" -o "new.$3"
    behaves "$1" "$2" "new.$3"
}

@test "every construct in C, as written" {
    as_written gcc constructs.c
}

@test "every construct in C, preprocessed by Clang" {
    preprocessed "$CLANG" constructs.c i
}

@test "awkward C++, as written" {
    as_written "$CLANGXX" syntax.cc
}

@test "awkward C++, preprocessed by GCC" {
    preprocessed g++ syntax.cc ii
}

@test "every construct in free-form Fortran, as written" {
    as_written gfortran constructs.F90
}

@test "every construct in free-form Fortran, preprocessed" {
    preprocessed gfortran constructs.F90 f90
}

@test "fixed-form Fortran with labels, tabs and INCLUDE" {
    as_written gfortran legacy.f
}

@test "files with CRLF and a byte order mark" {
    need_command gfortran
    for program in constructs.c:gcc constructs.F90:gfortran legacy.f:gfortran; do
        name=${program%:*}
        { printf '\xef\xbb\xbf'; sed 's/$/\r/' "$programs/$name"; } >"$name"
        instr rewrite -I "$programs" "$name" -o "new.${name##*.}"
        behaves "${program#*:}" "$name" "new.${name##*.}"
    done
}

@test "rewritten code draws no warning of its own" {
    need_command gfortran
    instr rewrite "$programs/constructs.c" -o new.c
    gcc -fopenmp -Wall -Wextra -Wshadow -pedantic -Werror -c new.c
    instr rewrite "$EXAMPLES/omp/lock-contention.f90" -o new.f90
    gfortran -fopenmp -Wall -std=f2008 -Werror -I"$EXAMPLES/omp" -c new.f90
}
