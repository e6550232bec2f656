#include "analyzer/waits.h"

#define METRIC_ANY METRIC_NONE

const uint16_t kind_flags[KIND_COUNT] = {
#define LINK(kind, flags) [LINK_##kind] = (flags),
#define MEETING(kind, flags) [MEETING_##kind] = (flags),
#define WAIT(...)
#define COMPLETION(...)
#include "analyzer/waits.def"
};

/* Several kinds may share a metric. A test holds their rows to agree. */
#pragma GCC diagnostic ignored "-Woverride-init"
const struct wait_state wait_states[METRIC_COUNT] = {
#define LINK(...)
#define MEETING(...)
#define WAIT(kind, where, metric, delay, rule) \
    [METRIC_##metric] = {METRIC_DELAY_##delay, RULE_##rule},
#define COMPLETION(...)
#include "analyzer/waits.def"
};

/* Each holds a metric plus 1, so that 0 is none. The column after the time classes is for the
 * rest, and the last for completion. */
static const uint8_t metrics[KIND_COUNT][METRIC_ANY + 2] = {
#define LINK(...)
#define MEETING(...)
#define WAIT(kind, where, metric, ...) [kind][METRIC_##where] = METRIC_##metric + 1,
#define COMPLETION(kind, metric) [kind][METRIC_ANY + 1] = METRIC_##metric + 1,
#include "analyzer/waits.def"
};
_Static_assert(METRIC_COUNT < UINT8_MAX, "the table of metrics needs wider cells");

static enum instr_metric metric_in(uint8_t cell)
{
    return cell ? cell - 1 : METRIC_NONE;
}

enum instr_metric wait_metric(enum wait_kind kind, enum instr_metric where)
{
    return metric_in(metrics[kind][where] ? metrics[kind][where] : metrics[kind][METRIC_ANY]);
}

enum instr_metric completion_metric(enum wait_kind kind)
{
    return metric_in(metrics[kind][METRIC_ANY + 1]);
}

enum instr_metric delay_metric_of(enum instr_metric wait)
{
    return wait_states[wait].delay ? wait_states[wait].delay : METRIC_NONE;
}
