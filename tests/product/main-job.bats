# The main job on a program with MPI and OpenMP, and every command that reads what it leaves.
# scripts/sanitize --quick runs this file under the sanitizers, so it asserts no timing.
load ../helpers
load ../mpi/mpi

setup() {
    need_library libinstr-omp.so
    use_any
    cd "$BATS_TEST_TMPDIR" || return
}

# main_job FLAG...: leaves the trace in run/, and a profile of the same program in profile/.
main_job() {
    instr-cc --instr-mpi="$ABI" "$@" -O2 -g -fopenmp "$SRCDIR/tests/measurement/job.c" -o job
    INSTR_DIR=run INSTR_SAMPLE=1000 launch 2 ./job
    analyse run
    cube-viewer run/analysis.cubex -o page.html
    [ -s page.html ]
    INSTR_DIR=profile INSTR_MODE=profile launch 2 ./job
    instr dump profile --csv >profile/values.csv
    local result
    for result in run profile; do
        equals "$(total $result/values.csv visits 'main;step;!.omp parallel.*;work$')" 80
        equals "$(total $result/values.csv bytes_sent MPI_Sendrecv)" 5120
    done
}

@test "the main job with GCC, whose OpenMP is rewritten" {
    need_plugin gcc
    # Only in a program that has ASan itself does it watch the heap for our libraries.
    # shellcheck disable=SC2086 # flags are words
    main_job --instr-compiler=gcc ${SANITIZER_FLAGS:-}
}

@test "the main job with Clang, and each command that reads a trace or a result" {
    need_plugin clang
    main_job --instr-compiler=clang

    pattern-analyzer run -j 3 --json --what-if balance=work --what-if network=ideal \
        --fail-if 'mpi_latesender>100%' -o again.cubex >findings.json
    equals "$(jq '.predictions | length' findings.json)" 2
    local format result
    for format in perfetto csv folded; do
        instr export run --format $format -o trace.$format
        grep -q MPI_Sendrecv trace.$format
    done
    instr score run -o app.filter
    instr score profile --filter app.filter
    for result in run profile; do
        instr report $result
        instr report $result --flat --metric visits
        instr report $result --summary
        instr offload $result -o offload.cubex
    done
    instr report run --lines
    instr cut run --root step --prune work -o cut.cubex
    instr diff run profile -o diff.cubex
    instr mean run again.cubex -o mean.cubex
    instr merge run profile -o merge.cubex
    for result in cut diff mean merge offload; do
        instr dump $result.cubex --inclusive >$result.csv
        cube-viewer $result.cubex -o $result.html
    done
    cube-viewer run profile -o change.html
    [ "$HAVE_ZYDIS" != yes ] || [ "$(uname -m)" != x86_64 ] || instr offload mix run
}

@test "under the sanitizers, each command is checked for leaks" {
    [ -n "${SANITIZER_FLAGS:-}" ] || skip "this is for scripts/sanitize"
    local command
    for command in "$STAGE"/bin/*; do
        [ ! -L "$command" ] || continue # a compiler's archiver
        # With no pointer counted, all that a command still holds at its end is a leak.
        LSAN_OPTIONS=use_globals=0:use_stacks=0:use_tls=0:log_path=stderr run ! "$command" --help
        contains "$output" "LeakSanitizer: detected memory leaks"
    done
}
