# The command `instr score`.
load ../helpers

# field CSV REGION COLUMN
field() {
    cell "$1" "$3" region="$2"
}

sum_of_bytes() {
    awk -F, 'NR > 1 && $NF == 0 { sum += $5 } END { print sum }' "$1"
}

size_of_events() {
    cat "$1"/trace/*.evt | wc -c
}

setup_file() {
    cd "$BATS_FILE_TMPDIR" || return
    "$GENERATE" functions functions --count 400000
    "$GENERATE" mixed mixed --threads 2 --count 5000
    instr score mixed --csv >mixed.csv
}

setup() {
    cd "$BATS_FILE_TMPDIR" || return
}

@test "regions are listed by their exact bytes" {
    instr score functions --csv >functions.csv
    equals "$(field functions.csv smooth visits)" 100000
    near "$(field functions.csv smooth bytes)" $((100000 * 24)) 0.008 # but for the first event of each chunk
    near "$(field functions.csv smooth time_per_visit)" 140e-9 0.005
    run -0 --separate-stderr instr score functions
    contains "${lines[0]}" \
        "Trace: $(size_of_events functions | awk '{ printf "%.2f", $1 / 2 ^ 20 }') MiB in 800 k events"
    contains "${stderr:?}" "next: instr score functions -o app.filter"
}

@test "short functions that lead to MPI or OpenMP are never proposed" {
    instr score mixed --below 1e9 -o - >all.filter
    grep -q 'EXCLUDE smooth ' all.filter
    equals "$(field mixed.csv solve kind)" caller
    refute grep -E 'solve|main|MPI_|omp ' all.filter
    refute grep EXCLUDE <(instr score mixed -o -)
}

@test "the size predicted from a profile is within 5% of the trace's" {
    pattern-analyzer mixed -o mixed.cubex >/dev/null
    instr score mixed.cubex --below 0 --csv >predicted.csv
    near "$(sum_of_bytes predicted.csv)" "$(size_of_events mixed)" 5
    equals "$(field predicted.csv solve kind)" caller
    contains "$(instr score mixed.cubex)" "Predicted trace: "
}

@test "a written filter works on the program, and gives the predicted size" {
    need_library libinstr.so
    cat >app.c <<'EOF'
#include <unistd.h>
volatile int sink;
__attribute__((noinline)) void tiny(void) { sink++; }
__attribute__((noinline)) void rare(void) { sink++; }
__attribute__((noinline)) void slow(void) { usleep(50); }
int main(void)
{
    for (int i = 0; i < 100000; i++)
        tiny();
    for (int i = 0; i < 1000; i++)
        slow();
    rare();
}
EOF
    instr-cc --instr-functions=all -O1 app.c -o app
    INSTR_THROTTLE=off INSTR_DIR=full ./app
    instr score full -o app.filter
    equals "$(awk '$1 == "EXCLUDE" { print $2 }' app.filter)" tiny
    instr score full --filter app.filter --csv >predicted.csv
    INSTR_THROTTLE=off INSTR_FILTER=app.filter INSTR_DIR=filtered ./app
    near "$(sum_of_bytes predicted.csv)" "$(size_of_events filtered)" 1

    INSTR_DIR=throttled ./app
    instr score throttled --csv >throttled.csv
    equals "$(field throttled.csv tiny throttled)" 1
}

@test "callers and user regions are proposed when they are most of a large cost" {
    need_library libinstr-omp.so
    cd "$BATS_TEST_TMPDIR"
    cat >app.c <<'EOF'
#include <instr/instr.h>
volatile int sink;
__attribute__((noinline)) void seldom_parallel(int i)
{
    if (i == 0) {
#pragma omp parallel num_threads(1)
        sink++;
    }
}
int main(void)
{
    instr_event *event = instr_event_register("tiny event");
    for (int i = 0; i < 100000; i++) {
        seldom_parallel(i);
        instr_event_begin(event);
        instr_event_end(event);
    }
}
EOF
    instr-cc --instr-functions=all -fopenmp -O1 app.c -o app
    INSTR_DIR=full ./app
    run -0 instr score full -o app.filter
    contains "$output" "With a filter of 2 regions"
    contains "$output" "next: run with INSTR_FILTER=app.filter"
    INSTR_FILTER=app.filter INSTR_DIR=filtered ./app
    between "$(size_of_events filtered)" 50 1000
}

@test "a cost that no filter removes gets another remedy, which works" {
    need_library libinstr-omp.so
    cd "$BATS_TEST_TMPDIR"
    cat >app.c <<'EOF'
volatile int sink;
int main(void)
{
    for (int i = 0; i < 20000; i++) {
#pragma omp parallel num_threads(1)
        sink++;
    }
}
EOF
    instr-cc -fopenmp -O1 app.c -o app
    INSTR_DIR=full ./app
    run -0 instr score full -o app.filter
    contains "$output" "100% are OpenMP constructs"
    contains "$output" "--instr-omp=none"
    contains "$output" "app.filter leaves nothing out"
    instr-cc -fopenmp -O1 --instr-omp=none app.c -o app
    INSTR_DIR=without ./app
    between "$(size_of_events without)" 20 1000
}

@test "the next step keeps --below" {
    run -0 instr score functions --below 2.5
    contains "$output" "next: instr score functions --below 2.5 -o app.filter"
}

@test "a run that reached its size limit names remedies, and filters add up until it fits" {
    need_library libinstr.so
    cd "$BATS_TEST_TMPDIR"
    cat >app.c <<'EOF'
volatile int sink;
__attribute__((noinline)) void early(void) { sink++; }
__attribute__((noinline)) void late(void) { sink--; }
int main(void)
{
    for (int i = 0; i < 100000; i++)
        early();
    for (int i = 0; i < 100000; i++)
        late();
}
EOF
    instr-cc --instr-functions=all -O1 app.c -o app
    export INSTR_THROTTLE=off INSTR_MAX_SIZE=1M
    INSTR_DIR=first run -0 ./app
    contains "$output" "raise INSTR_MAX_SIZE, or record less: \`instr score\` says how"
    run -0 instr score first --below 1e6 -o app.filter
    contains "$output" "The recording stopped early"
    refute grep "events that remain" <<<"$output"

    export INSTR_FILTER=app.filter
    INSTR_DIR=second ./app
    instr score second --below 1e6 -o app.filter
    equals "$(awk '$1 == "EXCLUDE" { print $2 }' app.filter | xargs)" "early late"
    INSTR_DIR=third ./app
    between "$(size_of_events third)" 20 1000

    rm app.filter
    run -0 instr score second -o other.filter
    contains "$output" "the run had INSTR_FILTER=app.filter, which is no filter here"
}

@test "a filter of C++ names from a Score-P profile excludes just what was proposed" {
    need_shared
    profile=$SHARED/cubes/cpp-names.cubex
    instr score "$profile" -o cpp.filter --csv >proposed.csv
    instr score "$profile" --filter cpp.filter --csv | diff - proposed.csv
    between "$(grep -c ',1$' proposed.csv)" 50 200
}

@test "bad input is named, and no filter is written" {
    run -1 instr score absent -o none.filter
    contains "$output" "absent: "
    [ ! -e none.filter ]
    echo nonsense >bad.filter
    run -1 instr score functions --filter bad.filter
    contains "$output" "bad.filter:1: "
    run -2 instr score functions --filter bad.filter -o out.filter
}

@test "the events are counted as the analyzer counts them, those outside regions too" {
    cd "$BATS_TEST_TMPDIR"
    "$GENERATE" regions teams --count 50
    contains "$(instr score teams)" " in $(pattern-analyzer teams --json | jq .summary.events) events"
}

@test "idle threads do not lengthen a profile's visits, and no filter replaces the profile" {
    need_library libinstr-omp.so
    cat >idle.c <<'EOF'
#include <unistd.h>
__attribute__((noinline)) void nap(void) { usleep(50000); }
int main(void)
{
#pragma omp parallel num_threads(4)
    usleep(1);
    nap();
}
EOF
    instr-cc -fopenmp idle.c -o idle
    INSTR_MODE=profile INSTR_DIR=idle-run ./idle
    instr dump idle-run --csv >idle-values.csv
    between "$(total idle-values.csv omp_idle_threads 'nap$')" 0.14 1000
    instr score idle-run --csv >idle.csv
    near "$(field idle.csv nap time_per_visit)" "$(total idle-values.csv time 'nap$' 0 0)" 1e-6
    near "$(field idle.csv nap time)" "$(total idle-values.csv time 'nap$' 0 0)" 1e-6

    run -1 instr score idle-run -o idle-run/profile.cubex
    instr dump idle-run --csv | cmp - idle-values.csv
}
