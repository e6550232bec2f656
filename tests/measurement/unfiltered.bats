# What the default settings keep of a C++ program with OpenMP, and what they leave out.
load ../helpers

setup_file() {
    need_plugin clang
    need_library libinstr-omp.so
    cd "$BATS_FILE_TMPDIR" || return
    instr-c++ -std=c++17 -O1 -fopenmp "$BATS_TEST_DIRNAME/unfiltered.cpp" -o app
    INSTR_DIR=run ./app
    analyse run
}

setup() {
    cd "$BATS_FILE_TMPDIR" || return
}

@test "the standard library's internals are left out, unless all functions are asked for" {
    equals "$(total run/values.csv visits 'sort_and_count')" 1
    refute grep -q 'std::' run/values.csv
    instr-c++ --instr-functions=all -std=c++17 -O1 -fopenmp "$BATS_TEST_DIRNAME/unfiltered.cpp" -o all
    INSTR_DIR=whole ./all
    analyse whole
    grep -q 'std::' whole/values.csv
}

@test "a small, frequent function that leads to OpenMP is neither left out nor throttled" {
    equals "$(total run/values.csv visits 'seldom_parallel[^;]*$')" 20000
}

@test "tiny tasks are all kept, and said to dominate" {
    INSTR_DIR=tasks ./app tasks
    analyse tasks
    contains "$(tr -s ' \n' ' ' <tasks/findings.txt)" "Tiny tasks dominate the trace: threads ran 20"
}
