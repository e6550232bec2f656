load ../helpers

setup_file() {
    cd "$BATS_FILE_TMPDIR" || return
    gcc -fopenmp -c "$BATS_TEST_DIRNAME/kokkos-mock.c"
    ar rcs libkokkoscore.a kokkos-mock.o
    gcc -fopenmp -shared -fPIC -DIS_OLD "$BATS_TEST_DIRNAME/kokkos-mock.c" -o libold.so
    gcc -fopenmp "$BATS_TEST_DIRNAME/kokkos-user.c" libkokkoscore.a -ldl -o new
    gcc "$BATS_TEST_DIRNAME/kokkos-user.c" "$PWD/libold.so" -ldl -o old
    instr-cc --instr-compiler=gcc -fopenmp "$BATS_TEST_DIRNAME/kokkos-user.c" libkokkoscore.a -ldl -o rebuilt
    echo 'int puts(const char *); void kokkosp_push_profile_region(const char *label) { puts(label); }' |
        gcc -shared -fPIC -x c - -o libmine.so
}

setup() {
    cd "$BATS_FILE_TMPDIR" || return
    export INSTR_DIR=$BATS_TEST_TMPDIR/run
}

@test "kernels and regions get their labels, with no fence, warning or change to the environment" {
    for command in "instr run ./new" "instr run ./old" ./rebuilt; do
        equals "$($command)" 0
        analyse "$INSTR_DIR"
        local values=$INSTR_DIR/values.csv
        equals "$(total "$values" visits 'Solve;axpy 1$') $(total "$values" visits 'Solve;dot$')" "3 1"
        equals "$(total "$values" visits 'Solve;axpy 0;..omp parallel [^;]*$')" 6
        equals "$(total "$values" visits '^[a-z]*(;main)?;.no label.$')" 1
        rm -r "$INSTR_DIR"
    done
}

@test "the user's own tool is not displaced" {
    equals "$(KOKKOS_TOOLS_LIBS=./libmine.so instr run ./new | xargs)" "1 fences Solve"
    equals "$(KOKKOS_PROFILE_LIBRARY=./libmine.so ./rebuilt | xargs)" "1 deprecated fences Solve"
    equals "$(instr run ./old --kokkos-tools-library=./libmine.so | xargs)" "0 fences Solve"
}

@test "an empty KOKKOS_TOOLS_LIBS leaves the labels out" {
    KOKKOS_TOOLS_LIBS='' instr run ./old
    analyse "$INSTR_DIR"
    no_path "$INSTR_DIR/values.csv" Solve
    equals "$(total "$INSTR_DIR/values.csv" visits 'main;kernel;..omp parallel [^;]*$')" 16
}
