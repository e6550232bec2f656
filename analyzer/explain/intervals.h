/* The intervals that delay costs compare: on each side of a wait, from the last time that the two
 * locations were in step. */
#pragma once

#include "analyzer/model.h"

/** Where the intervals of one wait begin. */
struct opening {
    instr_ticks settled;     /* of those two calls, only the time after this counts */
    uint32_t own;            /* on the waiting location */
    uint32_t other : 31;     /* on the causing one */
    uint32_t is_meeting : 1; /* they were part of one */
};

/** A new array by held location, of arrays by wait. */
struct opening **openings_find(const struct analysis *analysis);
void openings_free(struct opening **openings);

/** Of the calls before `limit`, the last that its location had entered by `time`. */
static inline uint32_t call_before(const struct analysis *analysis, struct point limit,
                                   instr_ticks time)
{
    uint32_t count = calls_entered_by(&analysis->locations[limit.location], limit.call, time);
    return count > 0 ? count - 1 : 0;
}

/** The time of one location in an interval, by its own path ids, less its traced waits. */
struct interval_profile {
    instr_ticks *ticks;
    INSTR_VEC(uint32_t) paths; /* those with time, each once */
    instr_ticks waited;
    uint32_t first_wait, end_wait;
    uint32_t hint; /* a wait near the interval, from which to search; it is updated */
};

/** Running totals for each location, so that a long interval costs no more than a short one.
 * Threads may share it. */
struct interval_index;

struct interval_index *interval_index_new(const struct analysis *analysis);
void interval_index_free(struct interval_index *index);

struct interval_profile interval_profile_new(const struct analysis *analysis);
void interval_profile_free(struct interval_profile *profile);

/** Each replaces `profile`: by that of the waiter's interval, or of its cause's. That location must
 *  be held here. */
void interval_measure_waiter(struct interval_index *index, struct interval_profile *profile,
                             uint32_t waiter, const struct wait *wait, struct opening opening);
void interval_measure_cause(struct interval_index *index, struct interval_profile *profile,
                            uint32_t waiter, const struct wait *wait, struct opening opening);
