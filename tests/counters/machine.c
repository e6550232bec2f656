/* Planning runs, and judging processors that this machine is not. */
#include "common/path.h"
#include "measurement/counters/pmu.h"
#include "tests/unit.h"
#include "tools/counters/plan.h"

#include <stdio.h>
#include <sys/stat.h>

/* Here a counter's code is how many of ten registers it takes. */
static bool fits_ten(const struct instr_counter *counters, size_t count)
{
    int used = 0;
    for (size_t i = 0; i < count; i++)
        used += counters[i].code;
    return used <= 10;
}

static size_t plan(const int *sizes, size_t count)
{
    struct instr_counter *counters = instr_alloc(count, sizeof *counters);
    size_t *runs = instr_alloc(count, sizeof *runs);
    int *used = instr_alloc(count, sizeof *used);
    for (size_t i = 0; i < count; i++)
        counters[i].code = sizes[i];
    size_t run_count = instr_plan_runs(counters, count, fits_ten, runs);
    for (size_t i = 0; i < count; i++) {
        assert_true(runs[i] < run_count);
        used[runs[i]] += sizes[i];
        assert_true(used[runs[i]] <= 10);
    }
    free(used);
    free(runs);
    free(counters);
    return run_count;
}

TEST(a_plan_has_the_fewest_runs)
{
    assert_int_equal(plan(NULL, 0), 0);
    assert_int_equal(plan((int[]){1, 2, 3}, 3), 1);
    /* Taking the first run with room would need four. */
    assert_int_equal(plan((int[]){3, 3, 3, 7, 7, 7}, 6), 3);
}

TEST(a_large_wish_is_planned_in_bounded_time)
{
    int sizes[60];
    for (size_t i = 0; i < 60; i++)
        sizes[i] = 2;
    assert_int_equal(plan(sizes, 60), 12);
}

static void add_pmu(const char *directory, const char *name, const char *cores)
{
    char *folder = instr_path_join(directory, name), *path = instr_path_join(folder, "cpus");
    mkdir(folder, 0700);
    FILE *file = cores ? fopen(path, "w") : NULL;
    if (file) {
        fputs(cores, file);
        fclose(file);
    }
    free(path);
    free(folder);
}

TEST(two_kinds_of_core_are_recognised)
{
    char directory[] = "pmu-test-XXXXXX";
    assert_non_null(mkdtemp(directory));
    add_pmu(directory, "software", NULL);
    assert_int_equal(instr_pmu_state(directory), INSTR_PMU_NONE);
    add_pmu(directory, "cpu_atom", "0-1023\n");
    assert_int_equal(instr_pmu_state(directory), INSTR_PMU_USABLE);
    add_pmu(directory, "cpu_core", "2000-2003\n");
    assert_int_equal(instr_pmu_state(directory), INSTR_PMU_MIXED);
    add_pmu(directory, "cpu_core", "0,1-1023\n");
    assert_int_equal(instr_pmu_state(directory), INSTR_PMU_USABLE);
    instr_path_remove_tree(directory);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_plan_has_the_fewest_runs),
        cmocka_unit_test(a_large_wish_is_planned_in_bounded_time),
        cmocka_unit_test(two_kinds_of_core_are_recognised),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
