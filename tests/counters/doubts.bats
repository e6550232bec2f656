# Numbers that cannot be right. The kernel's counts stand in for a processor's: a program takes far
# more nanoseconds than page faults.
load ../helpers

setup_file() {
    cd "$BATS_FILE_TMPDIR" || return
    cat >app.c <<'END'
#include <stdlib.h>
#include <string.h>
void *volatile kept;
void work(void) { memset(kept = malloc(1 << 24), 1, 1 << 24); }
int main(void) { work(); }
END
    instr-cc --instr-functions=all app.c -o app
}

setup() {
    cd "$BATS_TEST_TMPDIR" || return
    export INSTR_METRICS_SPEC=$PWD/own.spec INSTR_METRICS=task-clock,page-faults
}

# specify STATEMENT...
specify() {
    printf '%s\n' 'measure MANY = task-clock' 'measure FEW = page-faults' "$@" >own.spec
}

# doubted STATEMENT...: the metrics that the analysis of a new run warns of.
doubted() {
    specify "$@"
    rm -rf run
    INSTR_DIR=run "$BATS_FILE_TMPDIR/app"
    pattern-analyzer run --json | jq -r '[.notes[].metric | values] | join(" ")'
}

@test "impossible ratios, negative parts and parts above their whole are doubted" {
    equals "$(doubted 'ratio IPC = MANY / FEW' 'ratio CPI = FEW / MANY' \
        'ratio Cache_miss_rate = MANY / FEW')" "IPC CPI Cache_miss_rate"
    contains "$(instr report run)" "no processor completes that many instructions"
    equals "$(doubted 'compose FEW = MANY + REST' 'compute REST = FEW - MANY')" "MANY REST"
}

@test "what a user's formulas may well give is not doubted" {
    equals "$(doubted 'compute SURPLUS = FEW - MANY' 'ratio MISS_RATE = MANY / time' \
        'ratio HIT_RATE = FEW / MANY' 'ratio COST = MANY / FEW' 'compose ALL = MANY + FEW')" ""
}

@test "a profile and a merged result have the warning, and a difference does not" {
    specify 'ratio IPC = MANY / FEW' 'compose ALL = MANY + FEW'
    export INSTR_MODE=profile
    INSTR_DIR=both "$BATS_FILE_TMPDIR/app"
    contains "$(tar -xOf both/profile.cubex instr.findings.json)" "which is suspect"

    INSTR_METRICS=task-clock INSTR_DIR=one "$BATS_FILE_TMPDIR/app"
    INSTR_METRICS=page-faults INSTR_DIR=other "$BATS_FILE_TMPDIR/app"
    run -0 instr merge one other -o merged.cubex
    contains "$output" "which is suspect"
    contains "$(instr report merged.cubex)" "IPC is "

    instr diff one both -o less.cubex
    instr report less.cubex >report.txt
    equals "$(grep -c suspect report.txt)" 0
}

@test "no roofline rests on a doubted counter" {
    cp "$SRCDIR/tests/product/stored/machine-1.json" machine.json
    equals "$(doubted 'measure FLOPS = task-clock' 'measure L3_MISS = page-faults' \
        'compose SOME = FLOPS' 'compose OTHERS = L3_MISS')" ""
    instr report run --roofline --machine machine.json
    equals "$(doubted 'measure FLOPS = task-clock' 'measure L3_MISS = page-faults' \
        'compose SOME = FLOPS' 'compose OTHERS = L3_MISS' \
        'ratio MISS_RATE = FLOPS / L3_MISS')" MISS_RATE
    run -1 instr report run --roofline --machine machine.json
    contains "$output" "warns of are not used"
}
