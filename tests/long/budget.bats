# INSTR_BUDGET and INSTR_WINDOW: traces of windows.
# shellcheck disable=SC2154 # bats sets stderr
load ../helpers
load ../mpi/mpi
load ../analyzer/analyzer

export INSTR_THROTTLE=off

setup() {
    use_any
    need_plugin
    for name in stepper mixed; do
        [ -e $name ] || INSTR_MPICC=$MPICC instr-cc --instr-functions=all -O1 -g -fopenmp -pthread \
            "$BATS_TEST_DIRNAME/$name.c" -o $name
    done
    PROGRAMS_HERE=$PWD
    cd "$BATS_TEST_TMPDIR" || return
}

# record DIR PROGRAM ARGUMENT...: on two ranks.
record() {
    INSTR_DIR=$1 launch 2 "$PROGRAMS_HERE/$2" "${@:3}"
    valid_trace "$1"
}

kib() {
    du -sk --apparent-size "$1/trace" | cut -f 1
}

# counts DIR: all that is counted, by call path and rank. Tasks and threads may change places.
counts() {
    look "$1" "${@:2}"
    awk -F, '$1 ~ /^(visits|bytes|comms|syncs|io_bytes|flops)/ && $2 !~ /FLUSH|flush/ { sum[$1 " " $2 " " $3] += $5 }
        END { for (key in sum) print key, sum[key] }' values.csv | sort | required counts
}

has_no_fault() {
    equals "$(found '.summary | [.partial, .clock_violations] | join(" ")')" "false 0"
    equals "$(jq -r '.notes[] | select(.level == "warning").text' findings.json | grep -vE 'Measuring took|flushed|too rare')" ""
}

@test "a run stays within its budget, with exact totals and the first finding of a whole trace" {
    INSTR_BUDGET=3M record run stepper 1200
    between "$(kib run)" 500 3072
    look run
    has_no_fault
    equals "$(total values.csv visits 'tiny$') $(total values.csv bytes_sent)" "480000 76800"
    equals "$(found .loop.steps)" 1200
    between "$(found .windows.count)" 4 64
    contains "$(notes)" "waits, causes and gains are estimates"
    local wait='[.findings[] | select(.metric == "mpi_wait_nxn")][0]'
    contains "$(found "$wait.text")" "An estimated"
    contains "$(found "$wait.cause.text")" "solve()"
    between "$(found "$wait.uncertainty / $wait.seconds")" 0.0001 0.5
    timing_near "$(ms mpi_wait_nxn '' 1)" "$(($(ms time 'solve$' 0 | cut -d. -f1) - $(ms time 'solve$' 1 | cut -d. -f1)))" 15

    run -1 pattern-analyzer run --fail-if 'mpi_wait_nxn>5%'
    contains "$output" "waits and efficiencies are estimates"
    run -0 pattern-analyzer run --fail-if 'mpi_wait_nxn>90%'
    look run --step 200-999
    between "$(total values.csv visits 'solve$' 0)" 500 810
    between "$(found .part.first_step)" 200 400
    run -2 pattern-analyzer run --fail-if 'longest_step>1s'
    near "$(instr export run --format folded | awk '/;solve / { sum += $NF } END { print sum / 1e9 }')" \
        "$(look run && total values.csv time 'solve$')" 0.1
    contains "$(instr export run --format csv 2>&1 >/dev/null)" "the events of some windows only"
    contains "$(instr score run)" "Without a budget: "
}

@test "the steps are counted even if no window holds one" {
    INSTR_WINDOW=0-1h record run stepper 300
    "$BUILDDIR/tests/trace/thin" run 25 0.01
    look run --from 0 --steps
    equals "$(found '[.loop.steps, (.steps | length) < 10] | join(" ")')" "300 true"
    timing_near "$(found '.loop.steps_time * 1000')" "$(ms time 'solve|Allreduce|exchange' 0)" 20
}

@test "a run that fits has no windows, and a bad setting is named" {
    INSTR_BUDGET=4M record run stepper 100
    look run
    equals "$(jq -c .windows findings.json)" null
    INSTR_BUDGET=much INSTR_WINDOW=9s-3s run -0 record other stepper 1
    contains "$output" "INSTR_BUDGET takes a size such as 500M, or none, not 'much'"
    contains "$output" "INSTR_WINDOW takes two times, the earlier first"
}

@test "teams, tasks, threads, requests, windows and files count the same wherever gaps fall" {
    INSTR_WINDOW=0-1h record whole mixed 150
    counts whole --from 0 >wanted.txt
    local execution plan
    execution=$(ms execution 'work$')
    for plan in "17 50 20" "20 60 31 7" "23 40"; do
        rm -rf thinned
        cp -a whole thinned
        # shellcheck disable=SC2086 # several numbers
        "$BUILDDIR/tests/trace/thin" thinned $plan
        valid_trace thinned
        counts thinned --from 0 | diff wanted.txt -
        same_when_shared 2 thinned --from 0
        near "$(ms execution 'work$')" "$execution" 0.1
        between "$(found .windows.share)" 0.001 0.99
        has_no_fault
        equals "$(found '[.files[].bytes_written] | sort | join(" ")')" "2457450 2457600"
    done
    instr export thinned -o thinned.json
    cube-viewer result.cubex -o page.html

    INSTR_BUDGET=1M INSTR_BUFFER=memory record budget mixed 150
    counts budget | grep -v ^flops | diff <(grep -v ^flops wanted.txt) - # by where tasks ran
    has_no_fault
}

@test "INSTR_WINDOW traces one stretch, which is analysed, and keeps the totals of the rest" {
    INSTR_WINDOW=900ms-1.2s record run stepper 700
    look run
    near "$(found .part.from)" 0.9 5
    between "$(found .summary.wall_time)" 0.1 0.31
    equals "$(jq -c .windows findings.json)" null
    near "$(found '.efficiencies[0].value')" "$(awk "BEGIN { print $(ms comp) / $(ms time) }")" 1
    look run --from 0
    equals "$(total values.csv visits 'solve$')" 1400
    equals "$(found .windows.count)" 1
    run -1 pattern-analyzer run --from 0.7 --to 0.8
    contains "$output" "between two windows, where the trace has only sums; the nearest window is --from 0."
}

@test "a window that the run never reaches is said to be missed" {
    INSTR_WINDOW=60s-90s record run stepper 200
    look run
    contains "$(notes)" "The run ended before INSTR_WINDOW began"
    equals "$(total values.csv visits 'solve$')" 400
}

@test "a spike in a gap gets its cause from the sums, and no step or duration is made up" {
    INSTR_WINDOW=0-1h record run stepper 600 spike
    "$BUILDDIR/tests/trace/thin" run 27 8
    look run --from 0
    local wait='[.findings[] | select(.metric != "core_wait")][0]'
    equals "$(found "$wait.cause.function")" refine
    [[ $(found "$wait.trend.kind") == unseen ]]
    run -1 pattern-analyzer run --step 300
    contains "$output" "lies between two windows"
}

@test "a crash after many windows is explained" {
    INSTR_BUDGET=400K INSTR_DIR=run launch 2 "$PROGRAMS_HERE/stepper" 300 crash || true
    look run
    valid_trace run
    contains "$(found '[.findings[].text, .notes[].text] | join(" ")')" "doomed()"
    equals "$(total values.csv visits 'solve$')" 600
    refute contains "$(notes)" "never"
}

@test "so is a deadlock, while the job runs and after it is killed, with either buffer" {
    local buffer job
    for buffer in mapped memory; do
        rm -rf run run.pids
        # shellcheck disable=SC2016
        INSTR_BUFFER=$buffer INSTR_BUDGET=400K INSTR_DIR=run launch 2 \
            sh -c 'echo $$ >>run.pids; exec "$@"' - "$PROGRAMS_HERE/stepper" 300 hang >run.out 2>&1 3>&- &
        job=$!
        until [ "$(grep -c blocking run.out)" = 2 ]; do
            kill -0 $job
            sleep 0.1
        done
        sleep 1.3
        run pattern-analyzer run -o so-far.cubex
        xargs kill -KILL <run.pids || true
        wait $job || true
        contains "$output" "Deadlock: rank 0 wait"
        look run
        valid_trace run
        contains "$(found '.findings[0] | tostring')" "Deadlock: rank 0 waited for rank 1"
        equals "$(total values.csv visits 'tiny$')" 120000
    done
}
