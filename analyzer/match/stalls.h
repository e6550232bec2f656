/* A wait for a message that the library moved on only once the other end waited for it too. */
#pragma once

#include "analyzer/match/match.h"

struct stall {
    struct blocked waiter;
    struct point other; /* a true point */
};

typedef INSTR_VEC(struct stall) stalls;

/** Adds to the list unless the calls that are held here rule a stall out. `at` is one of those. */
void stalls_consider(const struct analysis *analysis, stalls *list, struct point at,
                     struct point other);

/** Turns the lists, one for each held process, into handoffs. Frees them. */
void stalls_settle(struct analysis *analysis, stalls *lists);
