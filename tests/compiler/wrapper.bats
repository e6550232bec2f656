load ../helpers
load common

@test "--version, diagnostics and exit status are the compiler's own" {
    need_command gcc
    equals "$(instr-cc --instr-compiler=gcc --version)" "$(gcc --version)"
    equals "$(instr-cc --instr-compiler=gcc -dumpversion)" "$(gcc -dumpversion)"
    echo 'int f(void) { int unused; return missing; }' >bad.c
    for arguments in "-Wall -c bad.c" "absent.c" "bad.c -o" ""; do
        read -ra words <<<"$arguments"
        run -1 gcc "${words[@]}"
        expected=$output
        run -1 instr-cc --instr-compiler=gcc "${words[@]}"
        equals "$output" "$expected"
    done
}

@test "our own flags have help, a version and suggestions" {
    run -0 instr-c++ --help
    contains "$output" "make CXX=instr-c++"
    run -0 instr-fc --instr-version
    contains "$output" "instr-fc"
    run -2 instr-cc --instr-lops -c a.c
    contains "$output" "did you mean '--instr-loops'?"
    run -2 instr-cc --instr-functions=some -c a.c
    contains "$output" "auto|all|none"
    run -1 instr-cc --instr-compiler=./absent -c a.c
    contains "$output" "cannot run ./absent"
}

@test "a bad filter and -static are refused with the reason, and nothing is written" {
    need_plugin
    printf 'SCOREP_REGION_NAMES_BEGIN\n  foo\n' >bad.filter
    run -1 instr-cc --instr-filter=bad.filter "$PROGRAMS/calls.c" -o app
    equals "$output" "instr-cc: bad.filter:2: expected INCLUDE or EXCLUDE, not 'foo'"
    run -1 instr-cc -static "$PROGRAMS/calls.c" -o app
    contains "$output" "one shared library"
    [ ! -e app ]
}

@test "no stage draws a warning about an unused argument" {
    need_plugin
    echo 'int value;' >a.h
    echo '.section .note.GNU-stack, "", %progbits' >a.S
    for family in $(families); do
        for arguments in "-E calls.c" "-M calls.c" "-O2 -S calls.c" "-c calls.s" "-c a.S" "a.h" \
            "-fsyntax-only calls.c" "-O2 -c calls.c" "-r calls.o a.o -o both.o" "both.o -o app"; do
            cp "$PROGRAMS/calls.c" .
            read -ra words <<<"$arguments"
            run -0 --separate-stderr instr-cc --instr-compiler="$family" -Werror "${words[@]}"
            # shellcheck disable=SC2154
            equals "$stderr" ""
        done
        measure ./app
        equals "$(tree_of run)" "main{calling{looping} twin looping}"
        rm a.h.?ch
    done
}

@test "-E and -MM give the user's text, with INSTR_ENABLED and our headers" {
    printf '#include <instr/probe.h>\nint enabled = INSTR_ENABLED;\n' >a.c
    contains "$(instr-cc -E a.c)" "int enabled = 1;"
    equals "$(instr-cc -MM a.c)" "a.o: a.c"
}

@test "-g keeps its variables, and -g0 keeps the lines" {
    need_plugin
    for family in $(families); do
        instr-cc --instr-compiler="$family" -g -c "$PROGRAMS/calls.c"
        contains "$(readelf --debug-dump=info calls.o)" DW_TAG_formal_parameter
        instr-cc --instr-compiler="$family" -g -g0 -c "$PROGRAMS/calls.c"
        refute contains "$(readelf --debug-dump=info calls.o)" DW_TAG_formal_parameter
        contains "$(readelf --debug-dump=decodedline calls.o)" calls.c
    done
}

@test "separate values, spaces, -x, standard input, response files and archives work" {
    need_plugin
    mkdir "my dir" include.c
    cp "$PROGRAMS/calls.c" "my dir/calls.txt"
    touch include.c/prelude.h
    printf '%s\r\n' "-x c 'my dir/calls.txt'" '@inner --instr-functions=all' >outer
    printf '%s' '-o "my dir/calls.o" -I include.c -include prelude.h -MF a.c -MMD' >inner
    instr-cc -O2 -c @outer
    contains "$(cat a.c)" "include.c/prelude.h"
    ar rcs "my dir/libcalls.a" "my dir/calls.o"
    echo 'int other;' | instr-cc -L "my dir" -x c - -l calls -o "my app"
    measure "./my app"
    equals "$(tree_of run)" "main{calling{tiny looping} twin looping}"
}

@test "a response file may be longer than a command line, but may not hold itself" {
    awk 'BEGIN { for (i = 0; i < 20000; i++) print "-Wall" }' >long
    echo 'const char *text = TEXT;' >a.c
    contains "$(instr-cc @long '-DTEXT="a b\n"' -E a.c)" 'text = "a b\n"'
    echo @loop >loop
    run -1 instr-cc @loop
    contains "$output" "loop: too many response files"
}

@test "MPI is linked only if it is called, whatever the text suggests" {
    need_mpi openmpi
    printf '#include <mpi.h>\n/* No MPI_Init here. */\nint main(void) { return 0; }\n' >quiet.c
    instr-cc --instr-mpi=openmpi quiet.c -o quiet
    refute contains "$(needed_by quiet)" mpi

    instr-cc --instr-mpi=openmpi -c "$PROGRAMS/ranks.c"
    ar rcs libranks.a ranks.o
    instr-cc --instr-mpi=openmpi -L. -lranks -o app
    contains "$(needed_by app)" "libinstr-mpi-openmpi.so libmpi.so"
    measure ./app
    contains "$(tree_of run)" "main{MPI_Init MPI_Barrier"

    run -1 instr-cc --instr-mpi=none ranks.o
    contains "$output" "MPI_Init"
}

@test "the adapter follows the MPI that the flag, the compiler or the libraries name" {
    need_mpi mpich
    need_mpi openmpi
    need_command mpicc.mpich
    instr-cc --instr-mpi=mpich -c "$PROGRAMS/ranks.c"
    for way in --instr-mpi=mpich --instr-compiler=mpicc.mpich -lmpich; do
        instr-cc ranks.o "$way" -o app
        refute contains "$(needed_by app)" openmpi
        measure mpirun.mpich -n 2 ./app
        equals "$(sort -u output)" "ranks 2"
        contains "$(tree_of run)" "main{MPI_Init MPI_Barrier"
    done
    run -1 instr-cc --instr-mpi=openmpi ranks.o -lmpich
    contains "$output" "this command links mpich"
}

@test "Fortran finds mpif.h and links the bindings" {
    need_mpi openmpi
    need_plugin gcc
    need_command gfortran
    for compiler in gcc flang; do
        instr-fc --instr-compiler=$compiler --version || continue
        instr-fc --instr-compiler=$compiler --instr-mpi=openmpi "$PROGRAMS/ranks.f" -o app
        measure ./app
        equals "$(cat output)" "ranks 1"
        contains "$(tree_of run)" "MAIN{MPI_Init MPI_Barrier"
    done
}

@test "a configure test has no probes, and can link an instrumented library" {
    instr-cc "$PROGRAMS/calls.c" -o conftest
    refute contains "$(needed_by conftest)" instr
    instr-cc -c "$PROGRAMS/calls.c"
    instr-cc calls.o -o conftest
    equals "$(INSTR_MODE=off ./conftest)" "sum 22"
}

@test "gold, lld and mold link too, and with --as-needed keep MPI's libraries" {
    need_mpi openmpi
    need_command gfortran
    instr-fc --instr-mpi=openmpi -c "$PROGRAMS/ranks.f"
    for linker in bfd gold lld mold; do
        command -v "ld.$linker" || continue
        instr-fc --instr-mpi=openmpi -fuse-ld=$linker -Wl,--as-needed ranks.o -o app
        [[ $(needed_by app) == *libinstr.so*libinstr-mpi-openmpi.so*libmpi_mpifh*libc.so* ]]
    done
}

@test "a response file may have a BOM, CRLF and blank lines, or be UTF-16" {
    echo 'int sum = ONE + TWO;' >a.c
    printf '\xef\xbb\xbf-DONE=1\r\n\r\n-DTWO=2\r\n--instr-mpi=NONE\r\n' >saved
    iconv -f UTF-8 -t UTF-16LE saved >wide
    contains "$(instr-cc @saved -E a.c)" "sum = 1 + 2;"
    contains "$(instr-cc @wide -E a.c)" "sum = 1 + 2;"
    printf -- '-DONE=1\0-DTWO=2' >binary
    run -1 instr-cc @binary -E a.c
    contains "$output" "binary: not a text file"
}

@test "a Clang that is installed beside Flang is taken for Clang" {
    need_plugin clang
    cat >compiler <<'END'
#!/bin/sh
[ "$1" = --version ] && instr-cc --version | sed 's|^InstalledDir:.*|InstalledDir: /opt/flang/bin|'
exit 0
END
    chmod +x compiler
    run -0 instr-cc --instr-compiler=./compiler --instr-verbose -c "$PROGRAMS/calls.c"
    contains "$output" "-Xclang -load"
}

@test "optimised loops are aligned, unless the user has decided" {
    local flags
    run -0 instr-cc --instr-verbose -O2 -c "$PROGRAMS/loops.c"
    contains "$output" -falign-loops=64
    for flags in -O0 "-O2 -Os" "-O3 -falign-loops=16" "-O2 --instr-functions=none"; do
        # shellcheck disable=SC2086 # flags are words
        run -0 instr-cc --instr-verbose $flags -c "$PROGRAMS/loops.c"
        refute contains "$output" -falign-loops=64
    done
}
