/* Why the cause of each wait came late: what it did more than the waiter since the two were last in
 * step, and how long it had to wait itself. */
#pragma once

#include "analyzer/explain/intervals.h"

/** How much longer the cause spent in one of its paths. */
struct excess {
    double ticks;
    uint32_t path;
};

struct lateness {
    struct wait wait;
    struct opening opening;
    uint32_t waiter, path;
    double working, waiting;       /* the sum of the excesses, and of the cause's own waits */
    uint32_t first_wait, end_wait; /* those waits */
    uint32_t excess_count;
};

struct lateness_batch {
    INSTR_VEC(struct lateness) waits;
    INSTR_VEC(struct excess) excesses; /* of each wait in turn */
};

/** Hands every wait to `take`, each before the waits that made its cause late, and those of one
 *  location from last to first. `take` may run on another thread, but for one batch at a time. */
void lateness_measure(const struct analysis *analysis,
                      void (*take)(void *context, const struct lateness_batch *batch),
                      void *context);
