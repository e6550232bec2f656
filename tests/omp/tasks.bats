load omp

@test "tasks with dependences are recorded once each, and running them is no barrier wait" {
    for way in ompt gcc; do
        record $way tasks.c depend
        equals "$(cat $way.out)" 2
        equals "$(records $way THREAD_TASK_CREATE) $(records $way THREAD_TASK_COMPLETE)" "2 2"
        timing_near "$(total $way/values.csv time 'task @tasks.c:35;produce$')" 0.2
        timing_near "$(total $way/values.csv time 'task @tasks.c:37;consume$')" 0.2
        timing_near "$(total $way/values.csv comp)" 0.4 20
    done
}

@test "recursive untied tasks keep the trace balanced" {
    for way in ompt gcc; do
        record $way tasks.c untied
        equals "$(cat $way.out)" 987
        equals "$(records $way THREAD_TASK_CREATE)" 3192
        equals "$(total $way/values.csv visits 'fibonacci$')" 3193
        equals "$(total $way/values.csv visits 'untied task @[^;]*$')" 3192
        refute grep -i -e unbalanced -e partial $way/findings.txt
    done
}

@test "tasks outside any parallel region are recorded" {
    for way in ompt gcc; do
        record $way tasks.c untied alone
        equals "$(records $way THREAD_TASK_COMPLETE)" 3192
        equals "$(total $way/values.csv visits 'fibonacci$')" 3193
    done
}

@test "a taskloop gives a task per chunk, not per iteration" {
    record ompt tasks.c loop
    equals "$(total ompt/values.csv visits 'omp task @tasks.c:46$')" 4
    record gcc tasks.c loop
    equals "$(cat gcc.out)" 100000
    between "$(total gcc/values.csv visits 'omp task @tasks.c:46$')" 1 1000
}

check_helpers() {
    equals "$(total "$1" visits 'offloaded$') $(total "$1" visits 'own$')" "3 3"
    between "$(total "$1" device_time 'offloaded$')" 0.06 60
    equals "$(total_or_zero "$1" time 'offloaded$') $(total_or_zero "$1" device_time 'own$')" "0 0"
    no_path "$1" libomp
}

@test "libomp's hidden helper threads are devices, and no team" {
    record ompt target.c
    otf2-print -Werror ompt/trace.otf2 >/dev/null
    check_helpers ompt/values.csv
    equals "$(records ompt THREAD_FORK)" 1
    equals "$(pattern-analyzer ompt --json | jq -c '[.summary.threads, .notes]')" "[2,[]]"

    INSTR_MODE=profile INSTR_DIR=profile "$BATS_FILE_TMPDIR/ompt-target"
    instr dump profile/profile.cubex --csv >profile.csv
    check_helpers profile.csv
}
