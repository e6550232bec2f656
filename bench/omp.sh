#!/bin/bash
# What measuring adds to a parallel region, a barrier and a task on two threads, in each way.
. "$SRCDIR/bench/lib.sh"
export OMP_NUM_THREADS=2
count=200000

# constructs LABEL COMPILER WAY. The way `run` is `instr run` on the plain program.
constructs() {
    "$2" -O2 -fopenmp "$SRCDIR/bench/omp-constructs.c" -o plain
    local command=(instr run ./plain)
    if [ "$3" != run ]; then
        instr-cc --instr-compiler="$2" --instr-omp="$3" -O2 -fopenmp "$SRCDIR/bench/omp-constructs.c" -o measured
        command=(./measured)
    fi
    for construct in region barrier task; do
        local plain=() measured=()
        for _ in 1 2 3 4 5; do
            plain+=("$(./plain $construct $count)")
            measured+=("$(INSTR_DIR=run "${command[@]}" $construct $count 2>/dev/null)")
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
constructs "Not rebuilt, libgomp" gcc run

gcc -O2 -fopenmp -D_GNU_SOURCE "$SRCDIR/bench/libgomp-region.c" -ldl -o turns
read -r without added < <(OMP_PROC_BIND=true instr run -o run ./turns 2>/dev/null)
figure "Not rebuilt, libgomp: added per region, in turns" "$added" "ns  to the plain $without ns; goal: at most 400"
