/* The intervals that delay costs compare: on each side of a wait, from the last time that the two
 * locations were in step. */
#pragma once

#include "analyzer/model.h"

/** Where the intervals of one wait begin. */
struct opening {
    uint32_t own, other; /* calls on the waiting and on the causing location */
    uint32_t meeting;    /* that they were part of, or NONE */
};

/** Some consecutive waits of a location. */
struct wait_run {
    uint32_t location, count;
};

struct openings {
    struct opening **of_location;     /* by wait */
    INSTR_VEC(struct wait_run) order; /* each wait comes after those in its intervals */
};

struct openings openings_find(const struct analysis *analysis);
void openings_free(struct openings *openings);

/** Opens the intervals of a wait later: where its cause left `call`. */
struct opening opening_after(const struct analysis *analysis, uint32_t waiter,
                             const struct wait *wait, uint32_t call);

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

/** Replaces `own` by the profile of the waiter's interval, and `other` by that of its cause's. */
void interval_measure_sides(struct interval_index *index, struct interval_profile *own,
                            struct interval_profile *other, uint32_t waiter,
                            const struct wait *wait, struct opening opening);
