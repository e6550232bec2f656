# A program that works when it is built plainly also works with probes.
load ../helpers
load common

# in_small_stack OUTPUT: ./app prints it within 1.5 MiB of stack, however its probes are switched.
in_small_stack() {
    for setting in INSTR_THROTTLE=on INSTR_MODE=off INSTR_THROTTLE=off; do
        measure env $setting bash -c 'ulimit -s 1536 && exec ./app'
        equals "$(cat output)" "$1"
    done
}

# build_from_halves COMPILER SOURCE FLAG...: ./app, from the two files that SOURCE stands for.
build_from_halves() {
    "$1" "${@:3}" -DOTHER_FILE -c "$PROGRAMS/$2" -o other.o
    "$1" "${@:3}" "$PROGRAMS/$2" other.o -o app
}

@test "chains of tail calls between files and through pointers need little stack" {
    need_plugin
    for family in $(families); do
        for option in --instr-loops -flto; do
            build_from_halves instr-cc chains.c --instr-compiler="$family" -O2 $option
            in_small_stack "100101 200002 100000"
        done
    done
}

@test "the first calls of such a chain nest, and every call is counted" {
    need_plugin
    for family in $(families); do
        build_from_halves instr-cc chains.c --instr-compiler="$family" -O2
        INSTR_THROTTLE=off measure ./app
        analyse run
        equals "$(total run/values.csv visits '^main;ping;pong;ping$')" 1
        equals "$(total run/values.csv visits ';pong$')" 50000
        between "$(awk -F ';' 'NF > deepest { deepest = NF } END { print deepest }' run/values.csv)" 64 66
    done
}

@test "a memory run keeps chains of tail calls too" {
    need_library instr_llvm.so
    build_from_halves instr-cc chains.c --instr-compiler=clang --instr-memory -O2
    measure bash -c 'ulimit -s 1536 && exec ./app'
    equals "$(cat output)" "100101 200002 100000"
}

@test "Fortran keeps chains of tail calls too" {
    need_library instr_gcc.so
    need_command gfortran
    build_from_halves instr-fc chains.F90 -O2
    in_small_stack 400000
}

@test "coroutines that resume each other need little stack, and are not each other's parents" {
    need_plugin
    for family in $(families); do
        instr-c++ --instr-compiler="$family" -std=c++20 -O2 "$PROGRAMS/coroutines.cpp" -o app
        in_small_stack 100000
        analyse run
        equals "$(total run/values.csv visits 'consume[^;]*;digest\(\)$')" 100000
        no_path run/values.csv 'consume.*produce|produce.*consume'
    done
}
