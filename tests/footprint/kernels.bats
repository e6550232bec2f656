# Footprints and dependences of programs whose answers are known.
load footprint

setup_file() {
    has_plugin clang || return 0
    cd "$BATS_FILE_TMPDIR" || return
    instr-cc --instr-memory -O2 "$EXAMPLES/offload/kernels.c" -o kernels
    measure small ./kernels 20
    measure full ./kernels 40
    measure large ./kernels 60
    INSTR_MEMORY=footprint measure first ./kernels 40
    instr-cc --instr-memory --instr-functions=all -O2 "$PROGRAMS/forms.c" -o forms-app
    measure forms ./forms-app
}

# At size 40, matrices have 1600 numbers, and the other arrays 6400.
@test "triad, matrix product, stencil and pointer chase have exact footprints at both levels" {
    local run
    for run in full first; do
        equals "$(bytes $run triad largest)" "102400 51200 153600 102400 51200"
        equals "$(of $run triad '.calls, .total.accesses, .total.flops, .reuse')" "8 153600 102400 1"
        equals "$(bytes $run matrix_product)" "38400 12800 38400 25600 12800"
        equals "$(of $run matrix_product .total.flops)" 128000
        equals "$(bytes $run stencil largest)" "51168 48672 99840 51168 48672"
        equals "$(bytes $run pointer_chase)" "12800 0 12800 12800 0"
        equals "$(bytes $run gauss_seidel largest)" "51168 48672 51168 51160 48672"
    done
}

@test "data that stays on the device counts once" {
    equals "$(bytes full triad total)" "819200 409600 1228800 819200 409600"
    equals "$(bytes full triad whole)" "102400 51200 153600 102400 51200"
    equals "$(of forms window '.first_calls[].written, .largest.written, .whole.written')" \
        "100 300 200 300 350"
}

@test "a loop has the figures of the function that it fills" {
    local loop
    loop=$(of full triad .main_loop)
    contains "$loop" "loop @kernels.c:"
    equals "$(bytes full "$loop")" "$(bytes full triad)"
    equals "$(of full "$loop" '.function, .iterations')" "triad 51200"
}

@test "strides are classified" {
    between "$(of full triad '.strides.unit / .total.accesses')" 0.999 1
    between "$(of full pointer_chase '.strides.irregular / .total.accesses')" 0.99 1
    equals "$(of forms every_third .strides.strided)" 4998
}

@test "Gauss-Seidel and the pointer chase are recurrences, and the others are not" {
    local kernel
    for kernel in triad stencil matrix_product; do
        equals "$(of full $kernel .dependence)" independent
        between "$(of full $kernel .parallelism)" 1000 1e9
    done
    equals "$(of full gauss_seidel '.dependence, .cause.variable')" "carried grid[]"
    equals "$(of full pointer_chase '.dependence, .cause.variable')" "carried place"
    between "$(of full gauss_seidel .parallelism)" 1 1.01
    equals "$(of first gauss_seidel '.dependence, .parallelism // "none"')" "unknown none"
    equals "$(of first pointer_chase .dependence)" carried
}

@test "reductions and temporaries are told from recurrences, however the code is optimised" {
    local level
    for level in O0 O2 O3; do
        instr-cc --instr-memory -$level "$PROGRAMS/loops.c" -o loops -lm
        measure $level ./loops
        judged $level 30
        # The first level takes regular loops at once, and must come to the same figures.
        INSTR_MEMORY=footprint measure $level-first ./loops
        equals "$(figures $level-first)" "$(figures $level)"
    done
    cc -O2 "$PROGRAMS/loops.c" -o plain -lm
    equals "$(cat O2.out)" "$(./plain)"
    equals "$(of O2 independent_temporary '.needs_private, .overwrites_result')" "true false"
    equals "$(of O2 independent_last_wins '.needs_private, .overwrites_result')" "false true"
    equals "$(of O2 independent_window .needs_private)" false
    equals "$(of O2 reduction_nested .cause.variable)" "totals->energy"
    between "$(of O2 carried_time_steps .parallelism)" 1000 4096
    equals "$(jq -r '[.regions[] | select(.function == "independent_product") | .dependence] |
        join(" ")' O2.json)" "independent independent reduction"
}

@test "copies, vectors and atomics are exact to the byte, across pages too" {
    equals "$(bytes forms copy)" "20001 20001 40002 20001 20001"
    equals "$(bytes forms shift)" "100 100 110 100 100"
    equals "$(bytes forms fill)" "0 8194 8194 0 8194"
    equals "$(bytes forms vector) $(of forms vector .total.flops)" "32 32 64 32 32 4"
    equals "$(bytes forms atomics)" "12 12 12 12 12"
    equals "$(bytes forms every_third)" "0 5000 5000 0 5000"
}

@test "so are masked loads and gathers" {
    grep -qw avx2 /proc/cpuinfo || skip "the processor has no AVX2"
    instr-cc --instr-memory --instr-functions=all -O2 -mavx2 "$PROGRAMS/lanes.c" -o lanes
    measure avx2 ./lanes
    equals "$(bytes avx2 masked)" "24 24 48 24 24"
    equals "$(bytes avx2 gathered) $(of avx2 gathered .total.accesses)" "16 24 40 16 24 6"
}

@test "and scatters, and vectors that are packed" {
    grep -qw avx512f /proc/cpuinfo || skip "the processor has no AVX-512"
    instr-cc --instr-memory --instr-functions=all -O2 -mavx512f "$PROGRAMS/lanes.c" -o lanes
    measure avx512 ./lanes
    equals "$(bytes avx512 masked)" "24 24 48 24 24"
    equals "$(bytes avx512 gathered) $(of avx512 gathered .total.accesses)" "16 24 40 16 24 7"
    equals "$(bytes avx512 packed)" "32 32 64 32 32"
}

@test "locals and freed blocks neither come in nor go out" {
    equals "$(bytes forms temporaries)" "1600 1600 1600 0 0"
    equals "$(bytes forms sum largest)" "800 0 800 800 0"
    equals "$(bytes forms by_value)" "72 0 72 72 0"
}

@test "a recursion is one call, and longjmp and exit close what is open" {
    equals "$(of forms recurse '.calls, .total.written, .total.read')" "1 1001 1000"
    equals "$(of forms jump .total.written) $(of forms leave .total.written)" "11 13"
    equals "$(of forms main .calls) $(tail -n 1 forms.out)" "1 status 7"
}

@test "so does an exception" {
    instr-c++ --instr-memory -O2 "$PROGRAMS/throws.cpp" -o throws
    measure cxx ./throws
    equals "$(cat cxx.out)" 7
    equals "$(of cxx "$(jq -r '.regions[].name | select(startswith("scale("))' cxx.json)" \
        '.calls, .total.written')" "1 84"
    equals "$(of cxx 'work(int, int)' .total.out)" 4 # the exception itself
    contains "$(instr offload memory cxx --region work)" "work(int, int)"
}

@test "hot addresses have their counts and names" {
    equals "$(of forms hot '.hot[] | select(.variable | test("energy|counter")) |
        .variable, .accesses')" "system->totals->energy 10000 counter 2500"
    equals "$(of full triad '.hot | length')" 0
}

@test "calls of code without probes are counted" {
    equals "$(of forms library .unseen_calls) $(of forms temporaries .unseen_calls)" "5 0"
    run -0 instr offload memory forms --region library
    contains "$output" "none seen"
    contains "$output" "calls code without probes"
}

@test "footprint and work grow by the known laws" {
    instr offload memory small large full --format json >growth.json
    equals "$(jq -c '[.runs[].size, .shown]' growth.json)" "[20,60,40,1]"
    equals "$(of growth matrix_product '.growth | .touched.factor, .touched.exponent,
        .flops.factor, .flops.exponent')" "24 2 2 3"
    between "$(of growth matrix_product .growth.work_by_moved.exponent)" 1.47 1.5
    between "$(of growth triad .growth.work_by_moved.exponent)" 0.99 1.01
    run -0 instr offload memory small large --sizes 400,3600 --region matrix_product
    contains "$output" "n^1.00    n^1.00  n^1.50"
}

@test "runs of different programs are refused" {
    run -1 instr offload memory small forms
    contains "$output" "runs of one program"
}

@test "a run can be limited to chosen regions" {
    INSTR_DIR=chosen INSTR_MEMORY_REGIONS='tri*, stencil,misspelt' run -0 ./kernels 40
    contains "$output" "named 'misspelt'"
    instr offload memory chosen --format json >chosen.json
    equals "$(jq -r '[.regions[] | select(.kind == "function").name] | join(" ")' chosen.json)" \
        "stencil triad"
    equals "$(bytes chosen stencil whole)" "$(bytes full stencil whole)"

    printf 'SCOREP_REGION_NAMES_BEGIN\nEXCLUDE triad\nSCOREP_REGION_NAMES_END\n' >no-triad
    INSTR_FILTER=no-triad measure filtered ./kernels 40
    equals "$(jq 'any(.regions[]; .name == "triad")' full.json filtered.json | xargs)" "true false"
    equals "$(bytes filtered main)" "$(bytes full main)"
}

@test "no command takes a memory run for a profile" {
    INSTR_MODE=trace INSTR_SUMMARY=on INSTR_DIR=timed run -0 ./kernels 10
    contains "$output" "next: instr offload memory timed"
    equals "$(ls timed)" memory.jsonl
    local command
    for command in pattern-analyzer 'cube-viewer -o page.html' 'instr report' 'instr dump' \
        'instr score' 'instr export' 'instr offload'; do
        # shellcheck disable=SC2086
        run ! $command timed
        contains "$output" "is a memory run"
    done
    run -0 instr recover timed
    equals "$(ls timed)" memory.jsonl
}

@test "nor one that only loads such a library, late" {
    echo 'char bytes[99]; void fill(int n) { while (n--) bytes[2 * n] = 1; }' >fill.c
    printf '%s\n' '#include <dlfcn.h>' 'int main(void) { void *it = dlopen("./fill.so", RTLD_NOW);' \
        '((void (*)(int))dlsym(it, "fill"))(40); return dlclose(it); }' >host.c
    instr-cc --instr-memory -O2 -shared -fPIC fill.c -o fill.so
    instr-cc -O2 host.c -o host
    measure late ./host
    equals "$(ls late)" memory.jsonl
    equals "$(bytes late fill)" "0 40 40 0 40"
}

@test "footprints that outgrow the limit on files do not end the program" {
    INSTR_DIR=limited run -0 bash -c 'ulimit -f 4; exec ./kernels 20'
    contains "$output" "cannot write the footprints: File too large"
}

@test "INSTR_MODE=off leaves nothing" {
    INSTR_MODE=off INSTR_DIR=off run -0 ./kernels 40
    equals "$output" "$(cat full.out)"
    [ ! -e off ]
}

@test "GCC is refused with the reason" {
    need_command gcc
    run -1 instr-cc --instr-compiler=gcc --instr-memory -c "$PROGRAMS/loops.c"
    contains "$output" "--instr-memory needs Clang"
}
