/* What waits.def declares, as tables. */
#pragma once

#include "cube/catalog.h"

/* Links and meetings are numbered together. */
enum wait_kind {
#define LINK(kind, flags) LINK_##kind,
#define MEETING(kind, flags) MEETING_##kind,
#define WAIT(...)
#define COMPLETION(...)
#include "analyzer/waits.def"
    MEETING_NONE, /* a collective that is not matched */
    KIND_COUNT
};

enum { KIND_BITS = 6 };
_Static_assert(KIND_COUNT <= 1 << KIND_BITS, "the fields that hold a kind are too narrow");

enum kind_flags {
    IS_STRICT = 1 << 0,     /* MPI itself guarantees the dependence, whatever the clocks say */
    AT_LEAVE = 1 << 1,      /* the partner's call counts by its end, and not by its start */
    ONLY_INFORMS = 1 << 2,  /* the link gives a time, and holds nothing up */
    IS_COLLECTIVE = 1 << 3, /* an operation on a communicator; others always put members in step */
    AWAITS_LAST = 1 << 4,   /* every member waits for the last */
    IS_TEAM = 1 << 5,       /* among the threads of one process */
    BY_TIMES = 1 << 6,    /* matched in sequences of their own, where a missing call is no fault */
    IN_PAIRS = 1 << 7,    /* never binds all, even if all were in it at once */
    COMES_AFTER = 1 << 8, /* its wait begins where the call's other wait ends */
};

/** How a wait is explained. The critical path and the delay costs follow only the first kind; the
 *  others pass for work there, as in Scalasca, so that results stay comparable. */
enum wait_rule {
    RULE_IN_STEP,    /* by what the cause did more than the waiter since they were last in step */
    RULE_AS_WORK,    /* likewise */
    RULE_WHILE_HELD, /* by what the cause did since its last call, in which it took the lock; as the
                        next if it kept taking it */
    RULE_SINCE_WAIT, /* by what the cause did since the wait began */
};

extern const uint16_t kind_flags[KIND_COUNT];

struct wait_state {
    uint16_t delay; /* the metric; the two after it are its short-term and long-term parts */
    uint8_t rule;
};

/** By metric. Only the entries of waits are valid. */
extern const struct wait_state wait_states[METRIC_COUNT];

/** The metric for waiting in a call of class `where`, or METRIC_NONE. */
enum instr_metric wait_metric(enum wait_kind kind, enum instr_metric where);

/** Each may return METRIC_NONE. */
enum instr_metric completion_metric(enum wait_kind kind);
enum instr_metric delay_metric_of(enum instr_metric wait);
