# C++20 modules, and other inputs that have been through a compiler before.
load ../helpers
load common

write_modules() {
    cat >part.cppm <<'END'
export module sums:part;
export template <class T> T team_size(T size)
{
#pragma omp parallel num_threads(2) reduction(+ : size)
    size++;
    return size;
}
END
    cat >sums.cppm <<'END'
module;
#include <stdlib.h>
export module sums;
export import :part;
export namespace math { long add_up(int count); }
export inline int once()
{
    int count = 0;
#pragma omp parallel num_threads(2)
#pragma omp single
    count += abs(-1);
    return count;
}
END
    cat >body.cpp <<'END'
module sums;
import :part;
long math::add_up(int count)
{
    long sum = team_size(0L);
#pragma omp parallel for num_threads(2) reduction(+ : sum)
    for (int i = 0; i < count; i++)
        sum += i;
    return sum;
}
END
    printf '%s\n' '#include <stdio.h>' 'import sums;' \
        'int main() { printf("%ld %d\n", math::add_up(100), once()); }' >app.cpp
}

is_recorded() {
    measure ./app
    equals "$(cat output)" "4952 1"
    tree=$(tree_of run)
    contains "$tree" "main{"
    contains "$tree" "math::add_up(int){"
    for place in part.cppm:4 sums.cppm:9 body.cpp:6; do
        contains "$tree" "!\$omp parallel @$place"
    done
}

@test "GCC's modules are rewritten: interfaces, partitions and implementations" {
    need_plugin gcc
    write_modules
    run -0 instr-c++ --instr-compiler=gcc -std=c++20 -fmodules-ts -fopenmp -x c++ part.cppm \
        sums.cppm body.cpp app.cpp -o app
    equals "$output" ""
    is_recorded
}

@test "Clang's modules are recorded both ways, in one step or two" {
    need_plugin clang
    write_modules
    for omp in ompt rewrite; do
        local cxx=(instr-c++ --instr-compiler=clang "--instr-omp=$omp" -std=c++20 -fopenmp -Werror)
        {
            "${cxx[@]}" --precompile part.cppm -o sums-part.pcm
            "${cxx[@]}" -c sums-part.pcm
            "${cxx[@]}" -fprebuilt-module-path=. -fmodule-output=sums.pcm -c sums.cppm
            "${cxx[@]}" -fprebuilt-module-path=. body.cpp app.cpp sums.o sums-part.o -o app
        } 2>messages
        equals "$(cat messages)" ""
        is_recorded
    done
}

@test "preprocessed source and LLVM's IR draw no warning, and are probed once" {
    need_plugin clang
    local cc=(instr-cc --instr-compiler=clang -O2)
    "${cc[@]}" -E "$PROGRAMS/calls.c" -o calls.i
    "${cc[@]}" -S -emit-llvm "$PROGRAMS/calls.c" -o calls.ll
    for input in calls.i calls.ll; do
        run -0 "${cc[@]}" -Werror $input -o app
        equals "$output" ""
        measure ./app
        contains "$(tree_of run)" "main{calling{looping} twin"
    done
}
