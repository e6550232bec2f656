load ../helpers
load common

@test "auto leaves out tiny, inlined and opted-out functions, and all only the last two" {
    need_plugin
    for family in $(families); do
        instr-cc --instr-compiler="$family" -O2 "$PROGRAMS/calls.c" -o app
        measure ./app
        equals "$(cat output)" "sum 22"
        equals "$(tree_of run)" "main{calling{looping} twin looping}"
        equals "$(place_of run looping)" "$(realpath "$PROGRAMS/calls.c"):18-22"

        instr-cc --instr-compiler="$family" --instr-functions=all -O2 "$PROGRAMS/calls.c" -o app
        measure ./app
        equals "$(tree_of run)" "main{calling{tiny looping} twin looping}"

        instr-cc --instr-compiler="$family" --instr-functions=none -S "$PROGRAMS/calls.c"
        refute grep -q instr_probe calls.s
    done
}

@test "a function whose only call is a conditional message counts as tiny" {
    need_plugin
    cat >warns.c <<'EOF'
#include <stdio.h>
void other(void);
int warns(int i) { if (i < 0) printf("bad %d\n", i); return 2 * i; }
int prints(int i) { printf("%d\n", i); return 2 * i; }
int mends(int i) { if (i < 0) { printf("bad %d\n", i); other(); } return 2 * i; }
EOF
    for family in $(families); do
        instr-cc --instr-compiler="$family" -O2 -S warns.c
        equals "$(awk '/^[a-z]+:/ { name = $1 } /instr_probe_enter/ { print name }' warns.s | sort -u | xargs)" \
            "mends: prints:"
    done
}

@test "short functions compute the same whether recorded, throttled or switched off" {
    need_plugin
    local level name
    gcc "$PROGRAMS/frequent.c" -o plain
    for family in $(families); do
        for level in -O0 -O2 '-O3 -x c++'; do
            # shellcheck disable=SC2086 # the flags are words
            instr-c++ --instr-compiler="$family" -x c $level "$PROGRAMS/frequent.c" -o app
            equals "$(INSTR_MODE=off ./app 5000)" "$(./plain 5000)"
            INSTR_INFO=on measure ./app 5000 2>messages
            equals "$(cat output)" "$(./plain 5000)"
            for name in integers floats records several chooses sums; do
                grep -q "throttled $name" messages
            done
            measure ./app 1
            equals "$(tree_of run | sed 's/([^)]*)//g')" "main{records integers floats sums several chooses labels leaps}"
        done
    done
}

@test "the compilers' own checks accept the code with probes" {
    need_plugin
    local source check
    cat >named.cpp <<<'#include <string>
        std::string named(const char *text) { return text; }'
    for family in $(families); do
        check=$([ "$family" = gcc ] && echo -fchecking=2 || echo -fverify-intermediate-code)
        instr-cc --instr-compiler="$family" "$check" -E -x c /dev/null || skip "this $family has no $check"
        for source in named.cpp "$PROGRAMS"/{exceptions.cpp,frequent.c,jumps.c,tails.c}; do
            instr-cc --instr-compiler="$family" --instr-functions=all "$check" -O2 -fexceptions -c "$source"
        done
    done
}

# saved_by FUNCTION FILE: the registers that it pushes.
saved_by() {
    awk "/^$1:/,/\\.size/" "$2" | required "$1 in $2" | awk '$1 == "pushq" && $2 != "%rax" { n++ } END { print n + 0 }'
}

@test "probes make a function save no more registers" {
    need_plugin
    [ "$(uname -m)" = x86_64 ] || skip "this reads x86-64 assembly"
    local name
    for family in $(families); do
        instr-cc --instr-compiler="$family" --instr-functions=none -O2 -fexceptions -S "$PROGRAMS/frequent.c" -o plain.s
        instr-cc --instr-compiler="$family" -O2 -fexceptions -S "$PROGRAMS/frequent.c" -o probed.s
        for name in floats chooses sums; do
            between "$(saved_by $name probed.s)" 0 "$(saved_by $name plain.s)"
        done
    done
}

@test "a filter removes probes at compile time" {
    need_plugin
    printf 'SCOREP_REGION_NAMES_BEGIN\r\nEXCLUDE *ing INCLUDE call*\r\nSCOREP_REGION_NAMES_END' >"a filter"
    for family in $(families); do
        instr-cc --instr-compiler="$family" --instr-filter="a filter" -O2 "$PROGRAMS/calls.c" -o app
        measure ./app
        equals "$(tree_of run)" "main{calling twin}"
    done
}

@test "constructors, longjmp, recursion, tail calls and exit keep the stack balanced" {
    need_plugin
    for family in $(families); do
        for level in -O0 -O3; do
            instr-cc --instr-compiler="$family" --instr-functions=all $level "$PROGRAMS/jumps.c" -o app
            run -3 measure ./app
            equals "$(cat output)" "sum 7"
            equals "$(tree_of run)" \
                "early{after} main{middle{jump} after recurse{recurse{recurse}} ends_in_call{after} quit}"
        done
    done
}

@test "musttail, cycles of tail calls, naked functions and resolvers still work" {
    need_plugin
    for family in $(families); do
        instr-cc --instr-compiler="$family" --instr-functions=all -O2 "$PROGRAMS/tails.c" -o app
        INSTR_THROTTLE=off measure bash -c 'ulimit -s 1024 && exec ./app'
        equals "$(cat output)" "1 2 7 5"
        tree=$(tree_of run | sed 's/is_even is_odd //g')
        if instr-cc --instr-compiler="$family" -E "$PROGRAMS/tails.c" | grep -q musttail; then
            equals "$tree" "main{is_even forward target target}"
        else
            equals "$tree" "main{is_even forward{target} target}"
        fi
    done
}

@test "an exception reaches the same handler, and leaves each frame once" {
    need_plugin
    thrown="app::mismatched(){app::guarded(){app::bare(){app::fail()} app::Guard::~Guard()}}"
    for family in $(families); do
        for level in -O0 -O3; do
            flags=(--instr-compiler="$family" --instr-functions=all "$level")
            instr-cc "${flags[@]}" -c "$PROGRAMS/through.c"
            instr-c++ "${flags[@]}" "$PROGRAMS/exceptions.cpp" through.o -o app
            measure ./app
            equals "$(cat output)" "1 7 8 "
            equals "$(tree_of run)" \
                "main{app::rethrows(){$thrown app::after(int)} app::after(int) through_c{app::fail()} app::after(int)}"
        done
    done
}

@test "outer loops become regions, once a visit, and are still vectorised" {
    need_plugin
    round="scale{loop @loops.c:10} loop @loops.c:26"
    for family in $(families); do
        remarks=-fopt-info-vec-optimized
        [ "$family" = gcc ] || remarks=-Rpass=loop-vectorize
        run -0 instr-cc --instr-compiler="$family" --instr-loops -O3 "$remarks" "$PROGRAMS/loops.c" -o app
        grep -q 'loops.c:10:.*vectorized' <<<"$output"
        grep -q 'loops.c:26:.*vectorized' <<<"$output"
        measure ./app
        equals "$(cat output)" "12 3"
        equals "$(tree_of run)" "main{loop @loops.c:34{$round $round $round} search{loop @loops.c:16}}"
        equals "$(place_of run "loop @loops.c:10")" "$(realpath "$PROGRAMS/loops.c"):10-11"
    done
}

@test "link-time optimisation keeps the probes, once" {
    need_plugin
    for family in $(families); do
        instr-cc --instr-compiler="$family" -O2 -flto -c "$PROGRAMS/calls.c"
        instr-cc --instr-compiler="$family" -O2 -flto calls.o -o app
        measure ./app
        equals "$(tree_of run)" "main{calling{looping} twin looping}"
        equals "$(place_of run looping)" "$(realpath "$PROGRAMS/calls.c"):18-22"
    done
}

@test "a library is recorded in a plain host that opens and closes it twice" {
    need_plugin
    cc "$PROGRAMS/host.c" -o host -ldl
    for family in $(families); do
        instr-cc --instr-compiler="$family" -O2 -fPIC -shared "$PROGRAMS/calls.c" -o libcalls.so
        measure ./host ./libcalls.so
        equals "$(tree_of run)" "calling{looping} calling{looping}"
    done
}

@test "gfortran names module procedures, with and without link-time optimisation" {
    need_plugin gcc
    need_command gfortran
    for lto in -fno-lto -flto; do
        instr-fc "$lto" "$PROGRAMS/modules.f90" -o app
        measure ./app
        equals "$(cat output)" "sum 10"
        equals "$(tree_of run)" "main{MAIN{inner{solver::step{report}}}}"
        equals "$(place_of run solver::step)" "$(realpath "$PROGRAMS/modules.f90"):6-13"
    done
}

@test "Flang gives the same names" {
    need_flang
    instr-fc --instr-compiler=flang "$PROGRAMS/modules.f90" -o app
    measure ./app
    equals "$(tree_of run)" "main{MAIN{inner{solver::step{report}}}}"
    equals "$(place_of run solver::step)" "$(realpath "$PROGRAMS/modules.f90"):6-13"

    instr-fc --instr-compiler=flang -g0 "$PROGRAMS/modules.f90" -o app
    measure ./app
    equals "$(tree_of run)" "main{MAIN{inner{solver::step{report}}}}"
}

@test "a compiler that no plugin fits falls back to hooks, and is told so" {
    need_library libinstr-hooks.so
    need_command gcc
    # shellcheck disable=SC2016
    printf '#!/bin/sh\n[ "$1" != --version ] || { gcc "$1" | sed "1s/$/ patched/"; exit; }\nexec gcc "$@"\n' >other-gcc
    chmod +x other-gcc
    run -0 instr-cc --instr-compiler=./other-gcc -O2 "$PROGRAMS/calls.c" -o app
    contains "$output" "probed by -finstrument-functions"
    measure ./app
    equals "$(tree_of run)" "main{calling{inlined tiny looping} twin looping}"
    contains "$(place_of run looping)" "/calls.c:18-"

    run -1 instr-cc --instr-compiler=./other-gcc --instr-loops -c "$PROGRAMS/calls.c"
    contains "$output" "--instr-loops needs a plugin"
}

@test "hooks demangle names and follow exceptions" {
    need_library libinstr-hooks.so
    need_command g++
    cc -c "$PROGRAMS/through.c"
    instr-c++ --instr-compiler=gcc --instr-probes=hooks "$PROGRAMS/exceptions.cpp" through.o -o app
    measure ./app
    contains "$(tree_of run)" "app::after(int)} app::after(int) app::fail() app::after(int)}"
}

@test "each MPI call keeps an address of its own, inside its caller" {
    need_plugin
    cat >sites.c <<'SOURCE'
int MPI_Barrier(int), work(void);
int step(int rank)
{
    if (rank) {
        work();
        return MPI_Barrier(0);
    }
    return MPI_Barrier(0);
}
SOURCE
    for family in $(families); do
        instr-cc --instr-compiler="$family" --instr-functions=none -Os -S sites.c
        equals "$(grep -cE '^\s(callq?|bl)\s+MPI_Barrier' sites.s)" 2
    done
}
