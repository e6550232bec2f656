# The tests' own helpers fail when they should. Each case is a test in a file of its own making.
# shellcheck disable=SC2016 # the cases are expanded when they run
load ../helpers

setup() {
    cd "$BATS_TEST_TMPDIR" || return
    cat >values.csv <<'END'
metric,callpath,rank,thread,value
visits,main,0,0,1
visits,main,1,0,1
visits,"main;f(int, int)",0,0,2
visits,"main;f(int, int)",0,1,3
apples,main,0,0,0.5
END
    printf '%s\n' 'a line before the header' name,kind,size a,x,1 a,y,2 b,x, >table.csv
    # The helpers of each folder load ../helpers.
    mkdir inner
    ln -s "$SRCDIR/tests/helpers.bash" .
    echo 'load ../helpers' >inner/cases.bats
}

# run_test FILE: through tests/run-test, as make does it.
run_test() {
    local file=$PWD/$1
    (cd "$BUILDDIR" && env -i PATH="${PATH#"$BATS_LIBEXEC":}" TMPDIR="$BATS_TEST_TMPDIR" \
        "$SRCDIR/tests/run-test" "$file" 3>&-)
}

# run_cases <LINES: makes a test of each line, and runs them.
run_cases() {
    echo "setup() { cd '$PWD'; }" >>inner/cases.bats
    awk '{ printf "@test \"case %d\" {\n%s\n}\n", NR, $0 }' >>inner/cases.bats
    run run_test inner/cases.bats
}

# all_fail [HELPERS] <LINES: a line is a case, then " # " and a part of the message that it fails with.
all_fail() {
    local cases line number=0
    cases=$(cat)
    [ $# = 0 ] || echo "load '$SRCDIR/tests/$1'" >>inner/cases.bats
    run_cases <<<"$cases"
    while read -r line; do
        number=$((number + 1))
        echo "$line"
        contains "$(sed -n "/^not ok $number /,/^\(not \)\?ok /p" <<<"$output" | grep -vF "' failed")" \
            "${line##* # }"
    done <<<"$cases"
    refute contains "$output" RETRY
}

@test "total adds up the rows of a metric, call path, rank and thread" {
    equals "$(total values.csv visits)" 7
    equals "$(total values.csv visits 'int\)$')" 5
    equals "$(total values.csv visits '^main$' 1)" 1
    equals "$(total values.csv visits '' 0 1)" 3
}

@test "total fails on whatever is missing, wherever its status goes" {
    all_fail <<'END'
equals "$(total values.csv vists)" "" # has no vists
true "$(total values.csv visits mian)" # has no visits at 'mian'
true "$(total values.csv visits main 2)" # rank 2
true "$(total values.csv visits main 1 1)" # rank 1, thread 1
true "$(total values.csv apples 'f\(')" # has no apples
true "$(total values.csv visits '(')" # cannot search
true "$(total absent.csv visits)" # absent.csv is not a dump
true "$(total table.csv a)" # table.csv is not a dump
equals "$(total values.csv one)" "$(total values.csv other)" # has no one
refute equals "$(total values.csv vists)" 1 # has no vists
total values.csv vists | cat # has no vists
run total values.csv vists || true; total values.csv visits # not ok
END
}

@test "a failed total stops setup_file too" {
    echo 'setup_file() { true "$(total absent.csv visits)"; }' >>inner/cases.bats
    run_cases <<<true
    contains "$output" "not ok 1 setup_file failed"
}

@test "a zero needs a real metric and a real place" {
    equals "$(total_or_zero values.csv apples 'f\(')" 0
    equals "$(total_or_zero values.csv mpi_latesender main 1)" 0
    equals "$(total_or_zero values.csv apples)" 0.5
    all_fail <<'END'
true "$(total_or_zero values.csv mpi_latesendr)" # no metric mpi_latesendr
true "$(total_or_zero values.csv visits mian)" # nothing at 'mian'
true "$(total_or_zero values.csv visits 'f\(' 1)" # rank 1
END
}

@test "no_path needs a dump with values, and none on that path" {
    no_path values.csv 'main;g'
    no_path values.csv 'f\(' 1
    head -n 1 values.csv >empty.csv
    all_fail <<'END'
no_path values.csv 'f\(' # has 2 values
no_path empty.csv main # has no values
no_path absent.csv main # has no values
no_path values.csv '(' # cannot search
END
}

@test "cell tells an empty cell from a missing one" {
    equals "$(cell table.csv size name=a kind=y)" 2
    equals "$(cell table.csv size name=b)" ""
    all_fail <<'END'
equals "$(cell table.csv size name=c)" "" # has no size
true "$(cell table.csv weight name=a)" # has no weight
true "$(cell table.csv size colour=)" # has no size
END
}

@test "comparisons take nothing else for a number, and refute takes no error for a no" {
    between 1e-3 0 .5
    near 0.30000000000001 0.3
    near -1.05 -1 10
    all_fail <<'END'
between "" 0 1 # not a number: ''
between null 0 1 # not a number: 'null'
between nan 0 1 # not a number: 'nan'
between 0 "" 1 # not a number: ''
refute near 0 null # not a number: 'null'
timing_near "" 0.3 # not a number: ''
contains text "" # nothing to look for
refute true # status 0
refute grep word absent.txt # status 2
true "$(line_of table.csv absent)" # not found: 'absent'
END
}

@test "the analyzer's helpers fail on what is missing" {
    echo '{"findings": [{"text": "a"}]}' >findings.json
    all_fail analyzer/analyzer <<'END'
true "$(ms time)" # has no time
true "$(ms_or_zero tiem)" # no metric tiem
true "$(found '.findings[0].gain')" # not found
true "$(found '.findings[] | select(.text == "b")')" # not found
true "$(member absent .)" # not found
equals "$(notes)" "" # no list of notes
END
}

@test "so do those of the measurement" {
    printf 'main\t0\t1\t0.5\n# locations 1\n' >paths.txt
    all_fail measurement/subject <<'END'
true "$(visits mian)" # not found: call path 'mian'
true "$(seconds main 1)" # on thread 1
true "$(fact locatoins)" # not found
END
}

@test "so do those of memory runs" {
    echo '{"regions": [{"name": "f", "calls": 1}]}' >run.json
    all_fail footprint/footprint <<'END'
true "$(of run g .calls)" # not found
true "$(of run f '.calls, .cals')" # not found
END
}

@test "so do those of the offload report" {
    echo '{"inputs": [{"candidates": [{"name": "f"}]}]}' >report.json
    all_fail offload/offload <<'END'
refute equals "$(candidate g .verdict)" yes # not found
true "$(candidate f .verdict)" # not found
exactly null 0 # not a number
END
}

@test "so do those of sampling" {
    tar -xzf "$SRCDIR/tests/product/stored/sampled-1.tar.gz"
    all_fail sampling/sampling <<'END'
true "$(seconds_in sampled-1 3 absent)" # not found: samples of 'absent'
HERE=$SRCDIR/tests/sampling no_samples_on sampled-1 absent # not found: '/* absent */'
HERE=$SRCDIR/tests/sampling no_samples_on absent long # not found: samples in absent
END
}

@test "only timing_near gives a test more tries, two at most, and each is printed" {
    run_cases <<'END'
echo >>exact; near 0.3001 0.3
echo >>slow; timing_near 0.4 0.3
echo >>late; timing_near "$(is_retry && echo 0.31 || echo 0.4)" 0.3
echo >>wrong; timing_near "$(is_retry && echo 0.31 || echo 0.4)" 0.3; equals 1 2
END
    equals "$(wc -l exact slow late wrong | xargs)" "1 exact 3 slow 2 late 2 wrong 8 total"
    equals "$(grep -E '^(not )?ok' <<<"$output" | xargs)" \
        "not ok 1 case 1 not ok 2 case 2 ok 3 case 3 not ok 4 case 4"
    equals "$(grep '^# RETRY' <<<"$output" | cut -d: -f1 | cut -d' ' -f4 | xargs)" "2 2 3 4"
    contains "$output" "# RETRY case 3: measured 0.4, expected 0.3 within 10%"
}

@test "a retry stops what runs beside the tests" {
    setsid sleep 60 3>&- &
    local other=$!
    until [ "$(ps -o pgid= -p $other)" -eq $other ]; do sleep 0.01; done
    echo "TEST_BYSTANDERS=-$other" >>inner/cases.bats
    run_cases <<'END'
timing_near "$(is_retry && echo 0.3 || echo 0.4)" 0.3
END
    local state
    state=$(ps -o state= -p $other)
    kill -KILL $other
    equals "$state" T
}

@test "a skip in setup_file skips each test of the file, with its reason" {
    echo 'setup_file() { need_command no-such-command; false; }' >>inner/cases.bats
    run_cases <<<$'false\nfalse'
    equals "$status" 0
    equals "$output" "1..2
ok 1 case 1 # skip no-such-command is not installed
ok 2 case 2 # skip no-such-command is not installed"
}

@test "a unit test's skip needs a reason, and its exit status is kept" {
    pkg-config --exists cmocka || skip "cmocka is not installed"
    cat >unit.c <<'END'
#include "tests/unit.h"
TEST(explained) { SKIP("it rains"); }
TEST(bare) { skip(); }
int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(explained), cmocka_unit_test(bare)};
    return cmocka_run_group_tests(tests, NULL, NULL) + 3;
}
END
    # shellcheck disable=SC2046 # flags are words
    cc -I"$SRCDIR" unit.c $(pkg-config --cflags --libs cmocka) -o unit
    run -3 run_test unit
    equals "$(grep -E '^(not )?ok' <<<"$output" | sed 's/ - / /')" "ok 1 explained # SKIP it rains
not ok 2 bare was skipped without a reason"
}
