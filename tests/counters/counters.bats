#!/usr/bin/env bats
# Counters from the program to the result.
load ../helpers

HITS=sde:::Cache::hits
MISSES=sde:::Cache::misses

setup_file() {
    cd "$BATS_FILE_TMPDIR" || return
    local build=(instr-cc --instr-functions=all -O1 -pthread "$BATS_TEST_DIRNAME/counted.c")
    "${build[@]}" -o plain
    [ "$HAVE_PAPI" != yes ] || "${build[@]}" -DWITH_SDE -lsde -o defining || true
    cat >cache.spec <<END
measure HIT = NOT_ON_THIS_MACHINE
measure HIT = $HITS
measure MISS = $MISSES
compose ACCESS = HIT + MISS
compute SURPLUS = HIT - MISS
ratio MISS_RATE = MISS / ACCESS
aggroup CACHE = $HITS $MISSES
END
}

setup() {
    cd "$BATS_TEST_TMPDIR" || return
    PATH=$BATS_FILE_TMPDIR:$PATH
    export INSTR_DIR=run
}

need_papi() {
    [ "$HAVE_PAPI" = yes ] || skip "this build has no PAPI"
}

need_sde() {
    [ -x "$BATS_FILE_TMPDIR/defining" ] || skip "PAPI's software-defined events are not installed"
}

has_pmu() {
    instr counters | grep -q '^Hardware counters: available'
}

check_page_faults() {
    between "$(total "$1" "$2" 'main;touch$' 0 0)" 1000 1010
    between "$(total "$1" "$2" 'worker;touch$' 0 1)" 300 310
    between "$(total_or_zero "$1" "$2" 'look_up')" 0 5
}

@test "the kernel's counts go to the right call path and thread, without loading PAPI" {
    LD_DEBUG=files INSTR_METRICS='Page-Faults:context_switches, TASK-CLOCK ru_minflt' plain 2>log
    refute grep libpapi log
    analyse run
    check_page_faults run/values.csv page_faults
    check_page_faults run/values.csv ru_minflt
    between "$(total run/values.csv context_switches 'nap$')" 20 200
    between "$(total run/values.csv task_clock 'nap$')" 1 15e6
    otf2-print run/trace.otf2 | grep -q '^METRIC .*page-faults'
}

@test "profile mode has the counters too" {
    INSTR_MODE=profile INSTR_METRICS=software plain
    instr dump run --csv >values.csv
    check_page_faults values.csv page_faults
}

@test "PAPI counts the same page faults, and context switches are not lost in user mode" {
    need_papi
    instr counters plan perf::page-faults perf::cs >plan.txt || true
    grep -q 'perf::page-faults,perf::cs' plan.txt || skip "perf_event_open is barred here"
    # The search for a name like the last one must not cost the first two their codes.
    INSTR_METRICS=perf::PAGE-FAULTS:perf::cs,pagefault plain
    analyse run
    check_page_faults run/values.csv perf__page_faults
    between "$(total run/values.csv perf__cs 'nap$')" 20 200
}

@test "software-defined events are counted exactly" {
    need_sde
    INSTR_METRICS=$HITS:$MISSES:page-faults defining
    analyse run
    equals "$(total run/values.csv sde___Cache__hits 'main;look_up$')" 10
    equals "$(total run/values.csv sde___Cache__hits 'look_up;miss$')" 2
    equals "$(total run/values.csv sde___Cache__hits)" 12
    equals "$(total run/values.csv sde___Cache__misses)" 5
}

@test "an event that the program never registers is absent from the result" {
    need_sde
    run -0 env INSTR_METRICS=sde:::Cache::hots,$HITS defining
    contains "$output" 'sde:::Cache::hots was not measured'
    analyse run
    run -1 instr dump run --metric sde___Cache__hots
    equals "$(total run/values.csv sde___Cache__hits)" 12
}

@test "a specification travels with the run, and a merge completes its hierarchy" {
    need_sde
    for name in hit miss; do
        INSTR_METRICS_SPEC=$BATS_FILE_TMPDIR/cache.spec INSTR_DIR=$name INSTR_METRICS=$name defining
        analyse $name
    done
    contains "$(instr report hit)" '~ACCESS  ACCESS (partial: lacks MISS)'
    run -1 instr dump hit --metric SURPLUS
    instr merge hit miss -o both.cubex
    instr dump both.cubex >both.csv
    equals "$(total both.csv ACCESS)" 17
    equals "$(total both.csv SURPLUS 'miss$')" -3
    run -0 instr report both.cubex
    refute contains "$output" partial
    contains "$output" '0.294          MISS_RATE'
}

@test "groups and formulas select their counters" {
    need_sde
    export INSTR_METRICS_SPEC=$BATS_FILE_TMPDIR/cache.spec
    equals "$(instr counters plan miss_rate)" INSTR_METRICS=MISS,HIT
    INSTR_MODE=profile INSTR_METRICS=cache defining
    instr dump run >values.csv
    equals "$(total values.csv ACCESS)" 17
    # A new thread must not reset the counts of the others.
    equals "$(total_or_zero values.csv ACCESS 'pthread_')" 0
}

@test "an unknown counter is reported once with the nearest, and the run goes on" {
    run -0 --separate-stderr env INSTR_METRICS=page-fualts,ru_minflt plain
    equals "$output" '12 hits'
    equals "$(grep -c "page-fualts is left out.*did you mean 'page-faults'" <<<"${stderr:?}")" 1
    analyse run
    check_page_faults run/values.csv ru_minflt
}

@test "a bad specification is reported with its line, and the run goes on" {
    printf 'compose A = B\ncompose B = A\n' >bad.spec
    run -0 env INSTR_METRICS_SPEC=bad.spec INSTR_METRICS=page-faults plain
    contains "$output" 'bad.spec:2: cycle'
    analyse run
    check_page_faults run/values.csv page_faults
}

@test "without a PMU a preset is absent, with the reason" {
    if has_pmu; then skip "this machine has hardware counters"; fi
    run -0 env INSTR_METRICS=papi_tot_ins,page-faults plain
    contains "$output" 'counter papi_tot_ins is left out: '
    contains "$output" 'task-clock work everywhere'
    analyse run
    run -1 instr dump run --metric INSTRUCTION
}

@test "hardware counters give instructions and IPC" {
    has_pmu || skip "this machine has no hardware counters"
    INSTR_METRICS=ipc plain
    analyse run
    between "$(total run/values.csv INSTRUCTION 'main;touch$')" 2000 100000
    between "$(total run/values.csv IPC 'main;touch$')" 0.001 8
}

@test "counters that do not fit are reported, and counters run measures them all" {
    need_sde
    local wish=("$HITS" sde:::Cache::unused{1..63} "$MISSES")
    run -0 env INSTR_DIR=one INSTR_METRICS="${wish[*]}" defining
    contains "$output" "$MISSES is left out: it does not fit"
    equals "$(instr counters plan "${wish[@]}" | wc -l)" 2
    instr counters run "${wish[@]}" -- defining
    instr dump run >values.csv
    equals "$(total values.csv sde___Cache__hits)" 12
    equals "$(total values.csv sde___Cache__misses)" 5
}

@test "counters run stops when the command fails or records nothing" {
    run -1 instr counters run page-faults -- false
    contains "$output" 'false: ended with status 1'
    run -1 instr counters run page-faults -- true
    contains "$output" 'recorded nothing'
    [ ! -e run ]
    run -2 instr counters run page-faults
}

@test "declared topologies and the system's grid reach the result" {
    plain
    analyse run
    local anchor
    anchor=$(tar -xOf run/analysis.cubex anchor.xml | tr -d '\n')
    contains "$anchor" '<cart name="Tiles" ndims="2">'
    contains "$anchor" 'size="3" periodic="true"/>'
    contains "$anchor" '<coord locId="0">0 1</coord><coord locId="1">2 1</coord>'
    contains "$anchor" '<coord locId="1">0 0 1</coord>'
}

@test "the topology interface compiles to nothing without the wrapper" {
    cc -I"$STAGE/include" -pthread "$BATS_TEST_DIRNAME/counted.c" -o bare
    equals "$(./bare)" '12 hits'
}

@test "KOJAK's specifications load as they are" {
    need_shared
    for file in "$SHARED"/metrics-spec/METRICS.SPEC*; do
        equals "$(INSTR_METRICS_SPEC=$file instr counters plan page-faults)" INSTR_METRICS=page-faults
    done
}

# check_natives SECTION PMU...: each name in that part of the built-in specification is known to
# libpfm4 for one of these processors.
check_natives() {
    cc "$BATS_TEST_DIRNAME/native_names.c" -lpfm -o native_names || skip "libpfm4 is not installed"
    instr counters spec | awk -v section="### $1" '
        /^###/ { inside = $0 == section }
        inside && /^(measure|compute)/ { for (i = 4; i <= NF; i += 2) print $i }' | sort -u >names
    for pmu in "${@:2}"; do
        LIBPFM_FORCE_PMU=$pmu ./native_names <names
    done | sort -u | diff names -
    [ "$(wc -l <names)" -gt 15 ]
}

@test "the built-in names for Zen and Xeon are in libpfm4's tables" {
    [ "$(uname -m)" = x86_64 ] || skip "libpfm4 holds only its own architecture's tables"
    check_natives 'AMD Zen' amd64_fam17h_zen2 amd64_fam19h_zen3 amd64_fam19h_zen4
    check_natives 'Intel Xeon' skx icx spr
}

@test "the built-in names for Neoverse are in libpfm4's tables" {
    [ "$(uname -m)" = aarch64 ] || skip "libpfm4 holds only its own architecture's tables"
    check_natives 'Arm Neoverse' arm_n1 arm_n2
}
