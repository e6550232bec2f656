/* analyzer/waits.def and the table of metrics agree. */
#include "analyzer/waits.h"
#include "tests/unit.h"

TEST(every_wait_state_is_declared_and_has_delay_costs)
{
    for (enum instr_metric metric = 0; metric < METRIC_COUNT; metric++) {
        enum instr_metric delay = delay_metric_of(metric);
        if ((instr_catalog[metric].kind == METRIC_IS_WAIT) != (delay != METRIC_NONE))
            fail_msg("%s is a wait in only one of the tables", instr_catalog[metric].name);
        if (delay == METRIC_NONE)
            continue;
        assert_true(instr_catalog_within(delay, METRIC_DELAY));
        assert_int_equal(instr_catalog[delay + 1].parent, delay);
        assert_int_equal(instr_catalog[delay + 2].parent, delay);
    }
}

TEST(rows_that_share_a_metric_agree)
{
#define LINK(...)
#define MEETING(...)
#define COMPLETION(...)
#define WAIT(kind, where, metric, costs, how)                                 \
    assert_int_equal(delay_metric_of(METRIC_##metric), METRIC_DELAY_##costs); \
    assert_int_equal(wait_states[METRIC_##metric].rule, RULE_##how);
#include "analyzer/waits.def"
}

TEST(the_waiting_call_chooses_among_rows)
{
    assert_int_equal(wait_metric(LINK_POST, METRIC_RMA_COMMUNICATION), METRIC_RMA_COMM_LATE_POST);
    assert_int_equal(wait_metric(LINK_POST, METRIC_COMP), METRIC_LATE_POST);
    assert_int_equal(wait_metric(LINK_LOCK, METRIC_COMP), METRIC_NONE);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_wait_state_is_declared_and_has_delay_costs),
        cmocka_unit_test(rows_that_share_a_metric_agree),
        cmocka_unit_test(the_waiting_call_chooses_among_rows),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
