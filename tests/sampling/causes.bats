# Call-stack samples lead to the functions that no probe times.
load sampling

setup_file() {
    need_lines
    need_command jq
    cd "$BATS_FILE_TMPDIR" || return
    cc -O2 -g -shared -fPIC "$HERE/uneven_library.c" -o libuneven.so
    objcopy --only-keep-debug libuneven.so kept.debug
    objcopy --add-gnu-debuglink=kept.debug --strip-all libuneven.so
    mv kept.debug aside.debug
    mpicc -O2 -g "$HERE/uneven.c" -o plain -L. -luneven -Wl,-rpath,"$PWD"
    instr-cc -O2 -g "$HERE/uneven.c" -o rebuilt -L. -luneven -Wl,-rpath,"$PWD"
    measure throttled ./rebuilt throttled 6 30
    measure library instr run -- ./plain library 6 30
}

setup() {
    cd "$BATS_FILE_TMPDIR" || return
}

# measure DIR COMMAND...: on two ranks. Leaves DIR/findings.json, and what `analyse` does.
measure() {
    rm -rf "$1"
    INSTR_DIR=$1 mpirun -n 2 "${@:2}"
    analyse "$1"
    pattern-analyzer "$1" --json >"$1/findings.json"
}

# cause DIR KEY: of the first finding that has a cause in the code.
cause() {
    jq -r "[.findings[].cause | select(.callpath)][0].$2" "$1/findings.json" | required "a cause's $2 in $1"
}

# in_metric RESULT METRIC CALLPATH_REGEX [RANK]
in_metric() {
    instr dump "$1" --metric "$2" | tr -d '"' | sed 's/, in / in /' >"$BATS_TEST_TMPDIR/metric.csv"
    total "$BATS_TEST_TMPDIR/metric.csv" "${@:2}"
}

# ratio A B
ratio() {
    numbers "$@"
    awk -v a="$1" -v b="$2" 'BEGIN { print a / b }'
}

@test "a throttled function is the cause, with its line, as an estimate" {
    contains "$(instr report throttled)" "with their time left to their callers: tiny"
    equals "$(cause throttled function) $(cause throttled 'ranks[0]') $(cause throttled metric)" "tiny 0 sampled_comp"
    contains "$(cause throttled text)" "This is an estimate from $(cause throttled samples) samples"
    equals "$(cause throttled hottest_line.line)" "$(line_of "$HERE/uneven.c" '/* tiny */')"
    contains "$(jq -r '.hotspots[] | select(.function == "tiny").text' throttled/findings.json)" "(estimate from"
    contains "$(instr report throttled | grep -A3 'without probes')" " tiny"
}

@test "samples change no row of a rebuilt program's dump" {
    cp -r throttled "$BATS_TEST_TMPDIR/bare"
    rm "$BATS_TEST_TMPDIR/bare/stacks"
    analyse "$BATS_TEST_TMPDIR/bare"
    cmp throttled/values.csv "$BATS_TEST_TMPDIR/bare/values.csv"
    no_path throttled/values.csv tiny
    near "$(in_metric throttled sampled_comp .)" "$(total throttled/values.csv comp)" 0.01
    near "$(in_metric throttled sampled_critical_path .)" "$(total throttled/values.csv critical_path)" 0.01
}

@test "a what-if on a sampled function gains its time on the critical path" {
    local on_path gain
    on_path=$(in_metric throttled sampled_critical_path ';tiny$')
    between "$(ratio "$on_path" "$(in_metric throttled sampled_comp ';tiny$' 0)")" 0.7 1.2
    gain=$(pattern-analyzer throttled -o "$BATS_TEST_TMPDIR/a.cubex" --json --what-if speedup=tiny:1.25 | jq '.predictions[0].seconds')
    between "$(ratio "$gain" "$on_path")" 0.15 0.21
}

@test "the analysis is the same when ranks share it" {
    allow_leaks_of_mpi
    mpirun -n 2 pattern-analyzer throttled -o "$BATS_TEST_TMPDIR/shared.cubex" >/dev/null
    cmp <(instr dump throttled -m sampled_comp,delay) <(instr dump "$BATS_TEST_TMPDIR/shared.cubex" -m sampled_comp,delay)
}

@test "stripped code is named by its library and the function that was called" {
    equals "$(cause library label)" "libuneven, in uneven_enter"
    between "$(cause library ratio)" 3 30
    between "$(in_metric library time '^plain;main;step;libuneven in uneven_enter' 0)" 0.1 10
    contains "$(instr report library)" " ~"
    contains "$(cat library/findings.txt)" "The computation of each function is an estimate"
}

@test "--libraries gives each library's processor time, in every format" {
    contains "$(instr report library --libraries)" "libuneven.so"
    instr report library --libraries --format csv >libraries.csv
    equals "$(head -n 1 libraries.csv)" "library,share,seconds,samples,file"
    between "$(awk -F, '$1 == "libuneven" { print $3 }' libraries.csv)" 0.08 0.46
    near "$(instr report library --libraries --format json | jq '[.libraries[].share] | add')" 1 0.001
    INSTR_STACKS=off measure off instr run -- ./plain library 1 1
    run -1 instr report off/analysis.cubex --libraries
    contains "$output" "analysis.cubex: has no call-stack samples"
}

@test "a profile has the functions too, with the names from a separate debug file" {
    cp aside.debug kept.debug
    INSTR_DIR=profile mpirun -n 2 instr run --mode profile -- ./plain library 3 40
    rm kept.debug
    between "$(in_metric profile time ';main;step;hidden_kernel' 0)" 0.06 10
    between "$(in_metric profile stack_samples ';main;step;even')" 10 100
}

@test "an inlined function is found in steps that are shorter than a tick" {
    measure short instr run -- ./plain inlined 400 0.5
    contains "$(cause short callpath)" ";outer;folded_in"
    contains "$(cause short text)" "called from outer()"
    equals "$(cause short hottest_line.line)" "$(line_of "$HERE/uneven.c" '/* folded */')"
}

@test "a cause that moves between the ranks is found, though its totals are even" {
    measure moving instr run -- ./plain moving 8 25
    contains "$(cause moving callpath)" ";outer"
}

@test "time spent asleep is given to no function that computes" {
    measure asleep instr run -- ./plain sleep 6 30
    equals "$(cause asleep callpath)" plain
    between "$(total asleep/values.csv time '^plain$' 0)" 0.33 100
    between "$(in_metric asleep time ';even' 0)" 0.04 0.27
}

@test "a function with too few samples is not named" {
    measure brief instr run -- ./plain inlined 1 8
    no_path brief/values.csv 'outer|even'
}

@test "functions hang below the parallel region that runs them, on every thread" {
    cc -O2 -g -fopenmp "$HERE/team.c" -o team
    OMP_WAIT_POLICY=passive instr run -o threads -- ./team
    analyse threads
    pattern-analyzer threads --json >threads/findings.json
    equals "$(cause threads function)" share
    between "$(total threads/values.csv time '^team;main;!.omp parallel @team.c:[0-9]+;share' 0 0)" 0.08 10
    between "$(total threads/values.csv time '^team;main;!.omp parallel @team.c:[0-9]+;share' 0 1)" 0.004 0.15
    no_path threads/values.csv '_omp_fn|GOMP|unknown'
}
