/* Counter specifications, and the trees that they build. */
#include "common/spec.h"
#include "common/text.h"
#include "cube/algebra.h"
#include "cube/counters.h"
#include "cube/gate.h"
#include "tests/unit.h"

#include <stdio.h>

/* A run of two seconds on one location, with counters as in "PAPI_TOT_INS=80 PAPI_TOT_CYC=40". */
static struct cube *run_with(const char *counters, const char *spec)
{
    struct cube *cube = cube_new();
    cube_add_system_node(cube, CUBE_NONE, "node", "node");
    cube_add_process(cube, &(struct cube_process){0});
    cube_add_location(cube, &(struct cube_location){0});
    cube_add_region(cube, &(struct cube_region){.name = "main"});
    cube_add_cnode(cube, CUBE_NONE, 0, NULL, 0);
    cube_add_metric(cube,
                    &(struct cube_metric){.name = "time", .unit = "sec", .parent = CUBE_NONE});
    cube_add_value(cube, 0, 0, 0, 2);

    char *copy = instr_strdup(counters), *rest = copy;
    for (char *value; (value = strsep(&rest, " "));) {
        cube_id id = cube_add_counter(cube, strsep(&value, "="), "Its own words.", "#");
        cube_add_value(cube, id, 0, 0, strtod(value, NULL));
    }
    free(copy);
    if (spec)
        cube_set_member(cube, CUBE_MEMBER_SPEC, spec, strlen(spec));
    assert_int_equal(cube_build_hierarchy(cube, NULL, NULL), 0);
    return cube;
}

/* Compares the visible metrics after time, as "title=total" with a dot for each level, and frees
 * the cube. */
static void assert_tree(struct cube *cube, const char *expected)
{
    struct instr_text text = {0};
    for (cube_id id = 0; (id = cube_next_metric(cube, id, CUBE_NONE)) != CUBE_NONE;)
        if (!cube->metrics[id].hidden)
            instr_text_printf(&text, "%s%.*s%s=%g", text.length ? " " : "",
                              (int)cube->metrics[id].links.depth, "........",
                              cube->metrics[id].title, cube_total(cube, id));
    assert_string_equal(text.data, expected);
    instr_text_free(&text);
    cube_free(cube);
}

TEST(a_measured_whole_wins_over_its_parts)
{
    assert_tree(run_with("PAPI_TOT_INS=80 PAPI_TOT_CYC=40 PAPI_BR_INS=10 PAPI_BR_MSP=1", NULL),
                "CYCLES=40 INSTRUCTION=80 .BRANCH=10 ..BRANCH_PRED=9 ..BRANCH_MISP=1 "
                "IPC=2 BRANCH_MISS_RATE=0.1");
}

TEST(a_partial_sum_is_marked_and_enters_no_ratio)
{
    struct cube *cube = run_with("PAPI_LD_INS=7 PAPI_SR_INS=3 PAPI_TOT_CYC=40", NULL);
    const struct cube_metric *memory = &cube->metrics[cube_find_metric(cube, "MEMORY")];
    assert_string_equal(cube_attr(&memory->attrs, CUBE_ATTR_PARTIAL), "lacks SYNCH");
    assert_string_equal(cube_attr(&memory->attrs, CUBE_ATTR_FORMULA), "LOAD + STORE + SYNCH");
    assert_string_equal(cube->metrics[cube_find_metric(cube, "LOAD")].description,
                        "Its own words.");
    assert_tree(cube, "CYCLES=40 ~INSTRUCTION=10 .~MEMORY=10 ..LOAD=7 ..STORE=3");
}

TEST(a_counter_is_found_under_any_of_its_names)
{
    const char *spec = "compute D = X - B\nmeasure A = X\nmeasure B = Y\nmeasure C = Y\n";
    assert_tree(run_with("A=5 C=2", spec), "D=3 A=5 C=2");
    assert_tree(run_with("pmu::x=5 Y=7", spec), "D=-2 pmu::x=5 Y=7");
    assert_tree(run_with("A=5", spec), "A=5");
}

TEST(native_events_fill_the_same_trees)
{
    assert_tree(
        run_with("RETIRED_INSTRUCTIONS=9 CYCLES_NOT_IN_HALT=3 RETIRED_SSE_AVX_FLOPS:ANY=8", NULL),
        "CYCLES=3 INSTRUCTION=9 FLOPS=8 IPC=3 FLOP_RATE=4");
    assert_tree(run_with("MEM_LOAD_RETIRED:L1_HIT=6 MEM_LOAD_RETIRED:L3_MISS=1", NULL),
                "~DATA_ACCESS=7 .~DATA_HIT_L1$=6 ..DATA_LOAD_FROM_L1$=6 .~DATA_HIT_MEM=1 "
                "..DATA_LOAD_FROM_MEM=1");
}

TEST(a_merge_completes_the_hierarchy)
{
    const char *spec = "compose ALL = HIT + MISS\ncompute HIT = ACCESS - MISS\n"
                       "ratio RATE = MISS / ALL\n";
    struct cube *a = run_with("MISS=2", spec), *b = run_with("ACCESS=10", spec);
    struct cube *merged = cube_merge((struct cube_operand[]){{a, "a"}, {b, "b"}}, 2, false, NULL);
    for (int repeat = 0; repeat < 2; repeat++)
        assert_int_equal(cube_build_hierarchy(merged, NULL, NULL), 0);
    assert_tree(merged, "ALL=10 .HIT=8 .MISS=2 ACCESS=10 RATE=0.2");
    assert_tree(a, "~ALL=2 .MISS=2");
    assert_tree(b, "ACCESS=10");
}

TEST(ratios_are_computed_after_aggregation)
{
    struct cube *cube = run_with("INSTRUCTION=10 CYCLES=10", NULL);
    cube_id callee = cube_add_cnode(cube, 0, 0, NULL, 0);
    cube_add_value(cube, cube_find_metric(cube, "INSTRUCTION"), callee, 0, 90);
    cube_add_value(cube, cube_find_metric(cube, "CYCLES"), callee, 0, 30);
    double values[2];
    cube_cnode_totals(cube, cube_find_metric(cube, "IPC"), true, values);
    assert_true(values[0] == 2.5 && values[1] == 3);
    cube_free(cube);
}

TEST(unique_names_are_plain_and_never_collide)
{
    struct cube *cube = run_with("page-faults=1 page:faults=2 time=3", "compute a$ = page-faults");
    assert_true(cube_total(cube, cube_find_metric(cube, "page_faults")) == 1);
    assert_true(cube_total(cube, cube_find_metric(cube, "page_faults_2")) == 2);
    assert_true(cube_total(cube, cube_find_metric(cube, "time")) == 2);
    assert_true(cube_total(cube, cube_find_metric(cube, "a_")) == 1);
    cube_free(cube);
}

static int judge(const struct cube *cube, const char *condition)
{
    struct cube_gate gate;
    struct instr_error err;
    assert_int_equal(cube_gate_parse(&gate, condition, &err), 0);
    return cube_gate_check(&gate, cube, NULL, &err);
}

TEST(a_gate_takes_shares_of_the_root_and_ratios_as_they_are)
{
    struct cube *cube = run_with("PAPI_TOT_INS=80 PAPI_BR_INS=10 PAPI_BR_MSP=1", NULL);
    assert_int_equal(judge(cube, "branch>12%"), 1);
    assert_int_equal(judge(cube, "branch>12.5%"), 0);
    assert_int_equal(judge(cube, "BRANCH_MISS_RATE >= 10%"), 1);
    assert_int_equal(judge(cube, "BRANCH_MISS_RATE<0.1"), 0);
    assert_int_equal(judge(cube, "time>1999ms"), 1);
    assert_int_equal(judge(cube, "branch>1s"), -1);
    assert_int_equal(judge(cube, "time>5%"), -1);
    cube_free(cube);
}

static void assert_refused(const char *text, const char *message)
{
    struct instr_spec spec;
    struct instr_error err;
    assert_int_equal(instr_spec_parse(&spec, "f", text, strlen(text), &err), -1);
    assert_string_equal(err.text, message);
}

TEST(errors_give_file_line_and_cause)
{
    assert_refused("\ncompse A = B", "f:2: unknown statement 'compse'; did you mean 'compose'?");
    assert_refused("measure", "f:1: expected a name after measure");
    assert_refused("measure A = # B", "f:1: measure A has nothing after '='");
    assert_refused("measure A = B C", "f:1: measure takes one counter; aggroup takes several");
    assert_refused("compose A = B - C", "f:1: compose expects + between names, not '-'");
    assert_refused("compose A = B+C", "f:1: 'B+C' is not a name; put spaces around +");
    assert_refused("compute A = B * C", "f:1: compute expects + or - between names, not '*'");
    assert_refused("compute A = B -", "f:1: expected a name after '-'");
    assert_refused("ratio A = B", "f:1: a ratio has the form A / B");
    assert_refused("compose A = B\ncompose A = C", "f:2: A is already composed on line 1");
    assert_refused("compose A = B\ncompute B = C - A", "f:2: cycle: B uses A, which depends on B");
}

TEST(nesting_is_limited)
{
    struct instr_text text = {0};
    for (int i = 0; i < 1000; i++)
        instr_text_printf(&text, "compose N%d = N%d\n", i, i + 1);
    assert_refused(text.data, "f:65: formulas are nested more than 64 deep");
    instr_text_free(&text);
}

TEST(a_specification_may_be_saved_in_any_way)
{
    assert_tree(run_with("B=1 C=2", "\xef\xbb\xbf# sums\r\n\r\n  COMPOSE\tA=B +\tC  # both\r\n"),
                "A=3 .B=1 .C=2");
}

int main(void)
{
    unsetenv("INSTR_METRICS_SPEC");
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_measured_whole_wins_over_its_parts),
        cmocka_unit_test(a_partial_sum_is_marked_and_enters_no_ratio),
        cmocka_unit_test(a_counter_is_found_under_any_of_its_names),
        cmocka_unit_test(native_events_fill_the_same_trees),
        cmocka_unit_test(a_merge_completes_the_hierarchy),
        cmocka_unit_test(ratios_are_computed_after_aggregation),
        cmocka_unit_test(unique_names_are_plain_and_never_collide),
        cmocka_unit_test(a_gate_takes_shares_of_the_root_and_ratios_as_they_are),
        cmocka_unit_test(errors_give_file_line_and_cause),
        cmocka_unit_test(nesting_is_limited),
        cmocka_unit_test(a_specification_may_be_saved_in_any_way),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
