/* Why the cause of each wait came late: what it did more than the waiter since the two were last in
 * step, and how long it had to wait itself. */
#pragma once

#include "analyzer/explain/intervals.h"
#include "common/mail.h"

/** How much longer the cause spent in one of its paths. */
struct excess {
    double ticks;
    uint32_t path;
};

struct glimpse_range {
    uint32_t first, end;
};

struct lateness {
    /* From the waiter's side. */
    struct wait wait;
    struct opening opening;
    uint32_t waiter, path;
    struct glimpse_range own_glimpses;

    /* From the cause's. */
    struct glimpse_range other_glimpses;
    double working, waiting;       /* the sum of the excesses, and of the cause's own waits */
    uint32_t first_wait, end_wait; /* those waits */
    uint32_t excess_count;
};

struct lateness_batch {
    INSTR_VEC(struct lateness) waits;
    INSTR_VEC(struct excess) excesses; /* of each wait in turn */
};

struct lateness_taker {
    void *context;
    /** For waits whose cause is held here. It may run on any thread, but for one batch at a time.
     */
    void (*take)(void *context, const struct lateness_batch *batch);
    /** For the others. The waiter's holder adds to a letter, from which the cause's holder reads.
     * The second returns the end of what it has read. */
    void (*post)(void *context, const struct lateness *lateness, struct mail *mail, int holder);
    const void *(*read)(void *context, const struct lateness *lateness,
                        const struct excess *excesses, const void *letter);
};

/** Hands over every wait, each before the waits that made its cause late, and those of one location
 *  from last to first. */
void lateness_measure(const struct analysis *analysis, const struct lateness_taker *taker);
