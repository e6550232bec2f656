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
    need_plugin clang
    build_from_halves instr-cc chains.c --instr-compiler=clang --instr-memory -O2
    measure bash -c 'ulimit -s 1536 && exec ./app'
    equals "$(cat output)" "100101 200002 100000"
}

@test "Fortran keeps chains of tail calls too" {
    need_plugin gcc
    need_command gfortran
    build_from_halves instr-fc chains.F90 -O2
    in_small_stack 400000
}

@test "coroutines that resume each other need little stack, and are not each other's parents" {
    need_plugin
    for family in $(families); do
        instr-c++ --instr-compiler="$family" -std=c++20 -E -x c++ - <<<'#include <coroutine>' >/dev/null ||
            skip "this $family has no coroutines"
        instr-c++ --instr-compiler="$family" -std=c++20 -O2 "$PROGRAMS/coroutines.cpp" -o app
        in_small_stack 100000
        analyse run
        equals "$(total run/values.csv visits 'consume[^;]*;digest\(\)$')" 100000
        no_path run/values.csv 'consume.*produce|produce.*consume'
    done
}

# Each way to insert probes that this build has, as words of flags joined by commas.
probe_methods() {
    for family in $(families); do
        echo "--instr-compiler=$family,--instr-loops"
        [ ! -e "$STAGE_LIB/libinstr-hooks.so" ] || echo "--instr-compiler=$family,--instr-probes=hooks"
        [ "$family" != clang ] || echo "--instr-compiler=$family,--instr-memory"
    done
}

# compile_early FLAG...: the two halves of early.c as C++, in resolver.o and survey.o.
compile_early() {
    instr-c++ "$@" -O2 -fPIC -x c++ -c "$PROGRAMS/early.c" -o resolver.o
    instr-c++ "$@" -O2 -fPIC -x c++ -c "$PROGRAMS/early.c" -o survey.o -DOTHER_FILE
}

@test "resolvers and .preinit_array may call probed code, with every linker" {
    need_plugin
    for method in $(probe_methods); do
        IFS=, read -ra flags <<<"$method"
        compile_early "${flags[@]}"
        for link in -fuse-ld={bfd,gold,lld,mold} -no-pie -Wl,-z,now; do
            [[ $link != -fuse-ld=* ]] || instr-c++ "${flags[0]}" "$link" -Wl,--version || continue
            instr-c++ "${flags[@]}" "$link" resolver.o survey.o -o app
            measure ./app
            equals "$(cat output)" "1 1 3 6"
            [[ $method == *memory ]] || contains "$(tree_of run)" "survey{"
        done
    done
}

@test "a library's resolver may call probed code that is not relocated yet" {
    need_plugin
    cat >opener.c <<'SOURCE'
#include <dlfcn.h>
int main(void) { return ((int (*)(void))dlsym(dlopen("./libboth.so", RTLD_NOW), "main"))(); }
SOURCE
    for method in $(probe_methods); do
        IFS=, read -ra flags <<<"$method"
        compile_early "${flags[@]}" -DLIBRARY -fno-plt
        # The loader relocates the program last.
        instr-c++ "${flags[@]}" -shared resolver.o -o libresolver.so
        instr-c++ "${flags[@]}" survey.o ./libresolver.so -o app
        measure ./app
        equals "$(cat output)" "1 1 0 6"

        instr-c++ "${flags[@]}" -shared -Wl,-Bsymbolic resolver.o survey.o -o libboth.so
        instr-cc "${flags[@]}" opener.c -o app -ldl
        measure ./app
        equals "$(cat output)" "1 1 0 6"
    done
}

@test "a constructor of the earliest priority is recorded" {
    need_plugin
    cat >first.c <<'SOURCE'
#include <stdio.h>
__attribute__((constructor(101))) void first(void) { puts("first"); }
int main(void) { return 0; }
SOURCE
    for method in $(probe_methods | grep -v memory); do
        IFS=, read -ra flags <<<"$method"
        instr-cc "${flags[@]}" first.c -o app
        measure ./app
        equals "$(tree_of run)" "first main"
    done
}

@test "the functions that a sanitizer adds to a file need no probes" {
    need_plugin gcc
    timeout 20 instr-cc --instr-compiler=gcc --instr-functions=all -fsanitize=address -S "$PROGRAMS/calls.c"
    grep -q '"looping"' calls.s
    refute grep '"_sub_[ID]_' calls.s
}

# binds_only_others_lazily FILE: lazy binding takes kilobytes of the caller's stack.
binds_only_others_lazily() {
    local lazy
    lazy=$(readelf -rW "$1" | awk '/JUMP_SLOT/ { print $5 }' | required "lazy symbols in $1")
    refute grep -E '^(instr_|POMP_|pomp_|__cyg_)' <<<"$lazy"
    refute grep NOW <(readelf -d "$1")
}

@test "no call of a public function or of a probe is bound lazily" {
    need_plugin
    sed -n 's/^symbol //p' "$SRCDIR/tests/product/interface.txt" | awk '
        { print "void " $1 "(void);"; calls = calls $1 "(); " }
        END { print "int getpid(void); int main(void) { " calls "return getpid(); }" }' >every.c
    for method in $(probe_methods); do
        IFS=, read -ra flags <<<"$method"
        for model in "-O0 -fno-pie -no-pie" "-O2 -fPIC -shared" "-O2 -flto"; do
            # shellcheck disable=SC2086 # flags are words
            instr-cc "${flags[@]}" --instr-omp=rewrite $model every.c -o app
            binds_only_others_lazily app
        done
    done
}

@test "rewritten Fortran binds no call of ours lazily, and is recorded" {
    need_plugin gcc
    need_library libinstr-hooks.so
    need_command gfortran
    cat >team.f90 <<'SOURCE'
!$omp parallel
print *, 'member'
!$omp end parallel
end
SOURCE
    for probes in plugin hooks; do
        instr-fc --instr-probes=$probes -O2 -fopenmp team.f90 -o app
        binds_only_others_lazily app
        OMP_NUM_THREADS=2 measure ./app
        contains "$(tree_of run)" "omp parallel @team.f90:1"
    done
}
