# shellcheck disable=SC2154 # bats sets stderr
load subject

@test "frequent short regions are throttled, and no others" {
    INSTR_INFO=1 run -0 subject frequent
    contains "$output" "throttled tiny after"
    contains "$output" "throttling is on"
    inspect
    equals "$(fact throttled)" "short_recursion tiny"
    # Being descheduled inside a visit raises the mean, and delays the verdict.
    between "$(visits 'main;tiny')" 2048 50000
    local region
    for region in named_by_user lasting mostly_short leads_to_mpi 'leads_to_mpi;communicates'; do
        equals "$(visits "main;$region")" 5000
    done
    equals "$(visits 'main;leaf')" 1
}

@test "a region is judged by its mean over all threads" {
    subject uneven-threads
    inspect
    refute grep '^# throttled' paths.txt
    equals "$(visits '.*uneven')" 5010
}

@test "INSTR_THROTTLE=off keeps every visit" {
    INSTR_THROTTLE=off subject frequent
    inspect
    refute grep '^# throttled' paths.txt
    equals "$(visits 'main;tiny')" 100000
}

@test "a run-time filter leaves out functions, but never MPI" {
    printf '%s\r\n' SCOREP_REGION_NAMES_BEGIN 'EXCLUDE *' 'INCLUDE main communicates' \
        SCOREP_REGION_NAMES_END >keep.filter
    INSTR_FILTER=keep.filter subject frequent
    inspect
    equals "$(grep -v '^#' paths.txt | cut -f1 | paste -sd' ')" \
        "main main;communicates main;communicates;MPI_Pretend"
}

@test "a bad filter is reported with its line, and the run is measured without" {
    printf '%s\n' SCOREP_REGION_NAMES_BEGIN 'leaf' >bad.filter
    INSTR_FILTER=bad.filter run -7 subject leaves 5
    contains "$output" "bad.filter:2:"
    inspect
    equals "$(visits 'main;leaf')" 5
    INSTR_FILTER=absent.filter run -7 subject leaves 5
    contains "$output" "absent.filter"
}

@test "switching off silences function probes only, and open visits still end" {
    subject switched-off
    inspect
    equals "$(visits 'main;open_when_switched;leaf')" 2
    equals "$(visits 'main;leaf')" 3
    equals "$(visits 'main;MPI_Pretend')" 1
    contains "$(fact note)" "switched function probes off"
}

@test "misspelt variables and values are reported by the first rank only" {
    INSTR_THROTLE=off INSTR_MAX_SIZE=big run -7 subject leaves 1
    contains "$output" "did you mean 'INSTR_THROTTLE'?"
    contains "$output" "INSTR_MAX_SIZE takes a size such as 500M, not 'big'"
    INSTR_THROTLE=off OMPI_COMM_WORLD_RANK=1 run -7 subject leaves 1
    refute contains "$output" THROTLE
}

@test "nothing is left by INSTR_MODE=off, a run without events, or a build system's test" {
    INSTR_MODE=off run -7 subject leaves 10
    equals "$output" "done"
    run -0 subject
    equals "$output" ""
    mkdir -p "$BATS_FILE_TMPDIR/meson-private/tmp1"
    local name
    for name in conftest cmTC_0a1b2 sanitycheckc.exe meson-private/tmp1/output.exe; do
        cp "$(command -v subject)" "$BATS_FILE_TMPDIR/$name"
        run -7 "$BATS_FILE_TMPDIR/$name" leaves 10
        equals "$output" "done"
    done
    equals "$(experiments)" ""
}
