#!/bin/bash
# Sealing takes time linear in the ranks and in the places to name, and the decoder outruns libotf2.
# shellcheck source=bench/lib.sh
. "$SRCDIR/bench/lib.sh"

seal() {
    "$GENERATE" ranks "run$1" --ranks "$1" --count 1 --unsealed
    seconds instr recover "run$1"
}

small=$(seal 1638)
large=$(seal 16384)
figure "sealing 1,638 ranks" "$small" s
figure "sealing 16,384 ranks" "$large" s
ratio "sealing ten times the ranks" "$large" "$small" "<= 12"
rm -r run1638 run16384

# name_places VERSION OBJECT...: links them with 1,000 barriers, which sealing must look up.
name_places() {
    "$1" instr-cc --instr-compiler=clang -fopenmp "${@:2}" sites.o -o app >&2
    INSTR_DIR=run seconds ./app
}

if [ -n "$LIBOMP" ]; then
    find_versions
    {
        echo 'int main(void) {'
        printf '#pragma omp barrier\n%.0s' {1..1000}
        echo '}'
    } >sites.c
    "$CLANG" -g -fopenmp -c sites.c
    {
        echo '.section .note.GNU-stack,"",@progbits; .text'
        seq 200000 | sed 's/.*/.globl f&; .type f&,@function; f&: nop; .size f&,1/'
    } >symbols.s
    cc -c symbols.s
    compare "a run with 1,000 places and 200,000 symbols" s "" name_places symbols.o

    echo '__attribute__((used)) static void unit(void) {}' >unit.c
    "$CLANG" -g -c unit.c
    mapfile -t units < <(yes unit.o | head -n 10000)
    compare "a run with 1,000 places and 10,000 units" s "" name_places "${units[@]}"
fi

# decode SHAPE COUNT EVENTS
decode() {
    local ours=() theirs=()
    "$GENERATE" "$1" "$1" --count "$2"
    for _ in 1 2 3; do
        ours+=("$(seconds "$BUILDDIR/tests/trace/describe" "$1" --count)")
        theirs+=("$(seconds otf2-print --silent "$1/trace.otf2")")
    done
    figure "decoding $1" "$(calculate "$(median "${ours[@]}") * 1e9 / $3")" "ns per event"
    ratio "otf2-print --silent, against that" "$(median "${theirs[@]}")" "$(median "${ours[@]}")" ">= 2"
    rm -r "$1"
}

decode functions 10000000 20000000
decode messages 2000000 12000000
