#!/usr/bin/env bats
# The kernel's events through PAPI: their descriptors, and their modifiers.
load ../helpers
load ../mpi/mpi

PAIR=perf::page-faults,perf::minor-faults

setup_file() {
    [ "$HAVE_PAPI" = yes ] || skip "this build has no PAPI"
    instr counters plan perf::page-faults >/dev/null || skip "perf_event_open is barred here"
    instr-cc -O1 --instr-functions=all -pthread "$BATS_TEST_DIRNAME/crowd.c" -o "$BATS_FILE_TMPDIR/crowd"
}

setup() {
    cd "$BATS_TEST_TMPDIR" || return
    PATH=$BATS_FILE_TMPDIR:$PATH
    export INSTR_DIR=run
}

# says TEXT PART: whatever the breaks of its lines.
says() {
    contains "$(tr -s ' \n' ' ' <<<"$1")" "$2"
}

notes_of() {
    tar -xOf "$1" instr.findings.json | jq -c ".notes[] | select(.uncounted) | $2"
}

need_kernel_mode() {
    [ "$(id -u)" = 0 ] || [ "$(cat /proc/sys/kernel/perf_event_paranoid)" -lt 2 ] ||
        skip "counting in kernel mode needs privileges"
}

# count LIST: leaves values.csv and messages.
count() {
    rm -rf run
    INSTR_MODE=profile INSTR_METRICS=$1 crowd 2>messages
    instr dump run >values.csv
}

# touched METRIC PAGES: the first call of a library's function faults too.
touched() {
    between "$(total values.csv "$1" 'touch$')" "$2" $(($2 + 9))
}

@test "counters take a quarter of the descriptors, and each report names the threads without" {
    local mode missing='are missing on 5 of 13 threads: rank 0, threads 8-12.'
    for mode in trace profile; do
        run -0 --separate-stderr env INSTR_DIR=$mode INSTR_MODE=$mode INSTR_METRICS=$PAIR crowd 64 12
        equals "$output" 16
        equals "$(grep -c 'without counters.*ulimit -n. to 8 times' <<<"${stderr:?}")" 1
        [ $mode = profile ] || says "$(pattern-analyzer $mode)" "$missing"
        says "$(instr report $mode)" "$missing"
        says "$(instr report $mode)" '(partial: not recorded on 5 of 13 threads: rank 0, threads 8-12)'
        equals "$(notes_of $mode/*.cubex .uncounted)" '[{"ranks":[0],"threads":[8,9,10,11,12]}]'
        instr dump $mode >values.csv
        between "$(total values.csv perf__page_faults 'touch$' 0 7)" 50 59
        equals "$(total_or_zero values.csv perf__page_faults 'touch$' 0 8)" 0
    done
}

@test "threads that end give their share back, and the main thread needs none" {
    run -0 --separate-stderr env INSTR_METRICS=$PAIR crowd 64 7 64 7 64 7
    equals "$output" $'16\n16\n16'
    refute contains "${stderr:?}" 'without counters'
    analyse run
    refute grep -q 'partial' run/findings.txt

    local many=(perf::{page-faults,minor-faults,major-faults,cpu-clock,task-clock}{,:pinned=0})
    equals "$(INSTR_METRICS="${many[*]}" bash -c 'ulimit -Sn 32; exec crowd 32 1')" 10
}

@test "counters that need no descriptor are on every thread" {
    INSTR_METRICS=page-faults crowd 64 40
    analyse run
    between "$(total run/values.csv page_faults 'touch$' 0 40)" 70 79
}

@test "a thread that takes over a location, but gets no counters, makes the totals partial" {
    INSTR_MODE=profile INSTR_METRICS=$PAIR crowd 64 7 56 7
    says "$(instr report run)" '(partial: not recorded on some threads)'
}

@test "the threads without counters are named by rank" {
    use_any
    instr-cc --instr-mpi="$ABI" -O1 -DWITH_MPI -pthread "$BATS_TEST_DIRNAME/crowd.c" -o ranks
    INSTR_MODE=profile INSTR_METRICS=$PAIR launch 3 ./ranks 1024 17 128 17 128 17
    says "$(instr report run)" 'on 4 of 54 threads: ranks 1-2, threads 16-17.'
}

@test "nothing takes a count that lacks threads for whole" {
    cat >faults.spec <<END
measure FLOPS = perf::page-faults
measure L3_MISS = perf::minor-faults
compose BOTH = FLOPS + L3_MISS
compute EXCESS = FLOPS - L3_MISS
ratio SHARE = FLOPS / BOTH
END
    export INSTR_METRICS_SPEC=faults.spec INSTR_METRICS=FLOPS,L3_MISS
    local roofline=(--roofline --format csv --machine "$SRCDIR/tests/product/stored/machine-1.json")
    INSTR_DIR=whole crowd 128 12
    pattern-analyzer whole --fail-if 'BOTH>1e9' --fail-if 'EXCESS>1e9' --fail-if 'SHARE>1'
    contains "$(instr report whole "${roofline[@]}")" touch

    crowd 64 12
    local metric
    for metric in FLOPS BOTH; do
        run -1 pattern-analyzer run --fail-if "$metric>1e9"
        contains "$output" "$metric cannot pass, since some threads did not record it"
    done
    run -1 instr diff whole run --fail-if 'FLOPS>1e9'
    run -1 instr dump run --metric EXCESS
    run -1 instr dump run --metric SHARE
    run instr report run "${roofline[@]}"
    refute contains "$output" touch
    instr merge run whole -o merged.cubex
    says "$(instr report merged.cubex)" 'rank 0, threads 8-12)'
}

@test "each way to name a mode counts in that mode alone" {
    need_kernel_mode
    local separator
    for separator in ',' ':' ' '; do
        count "$(IFS=$separator && set -- perf::page-faults:{u,K,u:k} MINOR-FAULTS:{k=1,uk} page-faults && echo "$*")"
        refute grep 'left out' messages
        touched perf__page_faults_u 50
        touched perf__page_faults_k 20
        touched perf__page_faults_u_k 70
        touched minor_faults_k_1 20
        touched minor_faults_uk 70
        touched page_faults 70
    done
}

@test "specifications and instr counters keep modifiers" {
    need_kernel_mode
    printf '%s\n' 'measure OWN = page-faults:u' 'compose ALL = OWN + perf::page-faults:K' >modes.spec
    export INSTR_METRICS_SPEC=modes.spec
    equals "$(instr counters plan all)" INSTR_METRICS=OWN,perf::page-faults:k
    instr counters run all -- crowd
    instr dump run >values.csv
    touched OWN 50
    touched ALL 70
}

@test "a modifier that cannot be honoured gives one message and no count" {
    count perf::page-faults:pinned
    touched perf__page_faults_pinned 50
    local wish cause
    while read -r wish cause; do
        count "$wish:ru_nvcsw"
        equals "$(grep -c 'left out' messages)" 1
        contains "$(cat messages)" "counter $wish is left out: $cause"
        equals "$(tar -xOf run/profile.cubex anchor.xml | grep -c '"instr.counter"')" 1
    done <<END
ru_minflt:u ru_minflt cannot be counted with the modifier :u
perf::page-faults:x perf::page-faults cannot be counted with the modifier :x
task-clock:u this clock runs in every mode
PAPI_TOT_INS:k a preset takes no modifier
IPC:u an alias, group or formula takes no modifier
perf::page-faults:u=0:k=0 its modifiers leave no mode
perf::page-faults:period=3 that modifier would send the program signals
END
}
