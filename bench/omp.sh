#!/bin/bash
# What measuring adds to a parallel region, a barrier and a task on two threads, both ways.
. "$SRCDIR/bench/lib.sh"
export OMP_NUM_THREADS=2
count=200000

# constructs LABEL COMPILER WAY
constructs() {
    "$2" -O2 -fopenmp "$SRCDIR/bench/omp-constructs.c" -o plain
    instr-cc --instr-compiler="$2" --instr-omp="$3" -O2 -fopenmp "$SRCDIR/bench/omp-constructs.c" -o measured
    for construct in region barrier task; do
        local plain=() measured=()
        for _ in 1 2 3 4 5; do
            plain+=("$(./plain $construct $count)")
            measured+=("$(INSTR_DIR=run ./measured $construct $count 2>/dev/null)")
            rm -r run
        done
        local without with
        without=$(median "${plain[@]}") with=$(median "${measured[@]}")
        figure "$1: added per $construct" "$(calculate "$with - $without")" \
            "ns  $(printf '%.2f' "$(calculate "$with / $without")") x the plain $without ns"
    done
}

constructs "OMPT, libomp" "$CLANG" ompt
constructs "Rewritten, libomp" "$CLANG" rewrite
constructs "Rewritten, libgomp" gcc rewrite
