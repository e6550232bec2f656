/* Stage 3: finds the wait states in the dependence graph. */
#pragma once

#include "analyzer/model.h"

/** Fills each location's `waits`, and the columns of the wait and completion metrics. */
void detect_waits(struct analysis *analysis);

/** A location's latest Late Sender instances, which an older message can still prove needless. */
struct late_messages {
    struct late_message {
        instr_ticks sent, ticks;
        uint32_t path, source; /* `source` is a process */
    } items[100];
    uint32_t oldest, count;  /* a ring; an instance that has been charged has no ticks */
    instr_ticks latest_sent; /* no instance was sent after this */
};

void wrong_order_remember(struct late_messages *late, struct late_message message);

/** Charges the instances that were sent after this message, which was received after them. */
void wrong_order_check(struct late_messages *late, struct location *location, instr_ticks sent,
                       uint32_t source);
