/* What the files of this folder share: the ways in which a thread shows where its steps begin. */
#pragma once

#include "analyzer/loop/loop.h"

/** A call path that is called in every step, `burst` times in a row. */
struct beat {
    uint32_t path; /* of the united tree; NONE if there is no such path */
    uint32_t burst;
    uint64_t skipped; /* calls in a warm-up */
    uint64_t count;   /* of steps */
};

/** When each of a thread's steps begins; and as one more, when the last ends. */
struct marks {
    tick_list times;
    INSTR_VEC(uint64_t) numbers; /* from 0. They jump where the trace has a gap */
};

static inline void marks_add(struct marks *marks, instr_ticks time, uint64_t number)
{
    if (marks->times.count > 0)
        time = ticks_max(time, instr_vec_last(&marks->times));
    instr_vec_push(&marks->times, time);
    instr_vec_push(&marks->numbers, number);
}

/** One of a location's calls, and how many of its path came before. */
struct occurrence {
    uint32_t call;
    uint64_t ordinal;
};

/** Whether it is the program's own, and not a poll or a cut that the scan made. */
static inline bool call_recurs(const struct call *call)
{
    return !call->is_polling && !call->is_cut && call->path > PATH_ROOT;
}

/* beats.c */

/** Considers only the paths of the united tree that `is_allowed` marks, unless that is NULL. */
struct beat beat_find(const struct analysis *analysis, uint32_t index, const bool *is_allowed);

/* bounds.c */

/** Empty if the location does not make those calls as often. */
struct marks marks_from_calls(const struct location *location, struct beat beat);

/* visits.c */

/** The function that a loop calls first, as a path of the location; or NONE. Sets the extent. */
uint32_t visits_find_loop(const struct analysis *analysis, uint32_t index, struct span *extent);

/** Reads the location's events again, for its outermost visits to the paths of the united tree that
 *  `is_named` marks. */
struct marks marks_from_visits(const struct analysis *analysis, uint32_t index,
                               const bool *is_named);
