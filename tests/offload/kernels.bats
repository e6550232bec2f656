# From source to verdict, for kernels whose answers are known.
load offload

need_memory_runs() {
    echo 'int main(void) { return 0; }' >empty.c
    instr-cc --instr-memory empty.c -o empty 2>/dev/null || skip "this build has no --instr-memory"
}

# measure SOURCE [FLAG]...: leaves the result `times` and the memory run `memory`. LAUNCH starts them.
measure() {
    need_memory_runs
    instr-cc -O2 -g "$@" -o app
    instr-cc -O2 -g "$@" --instr-memory -o app-memory
    INSTR_DIR=times INSTR_MODE=profile "${LAUNCH[@]}" ./app "${ARGUMENTS[@]}"
    INSTR_DIR=memory "${LAUNCH[@]}" ./app-memory "${ARGUMENTS[@]}"
}

@test "the matrix product is recommended; a triad, a stencil, Gauss-Seidel and a chase are not" {
    ARGUMENTS=(200)
    measure "$EXAMPLES/offload/kernels.c"
    offload times memory --threshold 0 --top 20
    equals "$(report '.candidates[] | select(.verdict == "yes") | .name')" matrix_product
    equals "$(candidate matrix_product '.prediction | .bytes_in, .bytes_out')" "640000 320000"
    equals "$(candidate triad '.obstacle, .prediction.bytes_moved')" "transfer 3840000"
    equals "$(candidate stencil .obstacle)" transfer
    equals "$(candidate gauss_seidel .obstacle)" recurrence
    equals "$(candidate pointer_chase .obstacle)" recurrence
    # Each of its 160,000 steps waits 300 ns for memory.
    between "$(candidate pointer_chase .prediction.kernel_seconds)" 0.045 0.055

    local target
    for target in fpga vector; do
        offload times memory --threshold 0 --top 20 --target $target
        equals "$(report '[.candidates[] | select(.verdict == "yes") | .name] - ["matrix_product"] | length')" 0
    done
}

@test "ranks with threads: a function that forks a team is one call on each rank" {
    need_command mpirun
    need_library libinstr-omp.so
    export OMP_NUM_THREADS=2
    LAUNCH=(timeout 100 mpirun -n 2)
    measure "$SRCDIR/tests/offload/threads.c" -fopenmp
    offload times memory
    equals "$(report '.ranks, .threads')" "2 2"
    equals "$(candidate multiply '.verdict, .calls, .prediction.bytes_in')" "yes 1 960000"
    # Both threads read the whole of b, which counts once.
    local construct='.candidates[] | select(.kind == "loop" and .within == null)'
    equals "$(report "$construct | .verdict, .calls")" "yes 1"
    between "$(report "$construct | .prediction.bytes_in")" 960000 961000
}

@test "a construct gets the data of its own loop, and never that of the next function" {
    need_library libinstr-omp.so
    export OMP_NUM_THREADS=2
    measure "$SRCDIR/tests/offload/neighbours.c" -fopenmp
    offload times memory --threshold 0 --top 30 --region '*omp*'
    # moved LINE: the bytes of the constructs on that line.
    moved() {
        report "[.candidates[] | select(.kind == \"loop\" and .line == $1).prediction.bytes_moved] | unique[]"
    }
    equals "$(report '[.candidates[] | select(.kind == "loop" and .line == 6).prediction] | unique | tojson')" "[null]"
    between "$(moved 9)" 960000 961000
    between "$(moved 12)" 960000 961000
    between "$(report '[.candidates[] | select(.line == 9).prediction.operations] | max')" 1 1e6
}

@test "no loop is recommended whose order matters" {
    measure "$SRCDIR/tests/offload/ordered.c"
    offload times memory --threshold 0
    equals "$(report '.candidates[] | select(.verdict == "yes") | .name')" free_of_order
    equals "$(candidate shift .obstacle) $(candidate last_wins .obstacle) $(candidate draw .obstacle)" \
        "anti overwrite unseen_calls"
}

@test "the score is the share times the weighted mix" {
    [ "$HAVE_ZYDIS" = yes ] || skip "this build has no decoder"
    instr-cc -O2 -g "$EXAMPLES/offload/kernels.c" -o app
    INSTR_DIR=times INSTR_MODE=profile ./app 200 matrix_product
    sed -E 's/^(weight\..*=).*/\1 0.25/' "$ROUND" >even.target
    offload times --target even.target
    exactly "$(candidate matrix_product '.score / .share')" 0.25
    equals "$(candidate matrix_product .mix)" static
}

@test "BLAS calls are judged by their sizes, without a memory run" {
    need_library libinstr-blas.so
    cc "$SRCDIR/tests/offload/products.c" -o products -lblas 2>/dev/null || skip "BLAS cannot be linked"
    export OPENBLAS_NUM_THREADS=1 INSTR_MODE=profile
    INSTR_DIR=large instr run --blas -- ./products
    offload large --threshold 0
    equals "$(candidate dgemm '.verdict, (.prediction | .operations, .bytes_moved, .work_exponent)')" \
        "yes 432000000 11520000 1.5"
    equals "$(candidate daxpy '.obstacle, .prediction.bytes_moved')" "transfer 8640000"

    # The mean of all calls is too small to move, but a recording shows the large one.
    INSTR_DIR=mixed instr run --blas -- ./products mixed
    offload mixed
    equals "$(candidate dgemm .verdict)" no
    instr blas --help | grep -q '^  record' || skip "this build has no SQLite"
    instr blas record -o calls.db -- ./products mixed
    offload mixed --blas calls.db
    equals "$(candidate dgemm '.verdict, .calls')" "yes 1"
    contains "$(candidate dgemm .reason)" "from size 600"
}
