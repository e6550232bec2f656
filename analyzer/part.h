/* Analysing a part of the run.
 *
 * The dependence graph is always that of the whole trace, so messages match, and causes and replays
 * reach beyond the part. Only what is counted changes: each stretch of time has a SHARE, which is 0
 * outside the part. In a trace of windows it is above 1 where a window stands for more. */
#pragma once

#include "analyzer/model.h"

/** The weighted ticks of `spans` between two times. */
double spans_ticks(const span_list *spans, instr_ticks from, instr_ticks to);

/** The mean weight there. */
double spans_share(const span_list *spans, instr_ticks from, instr_ticks to);

/** The first span that ends after `time`, or their count. */
size_t spans_after(const span_list *spans, instr_ticks time);

static inline bool part_holds(const struct analysis *analysis, uint32_t location, uint32_t path)
{
    return !analysis->part.holds ||
           analysis->part.holds[analysis->locations[location].paths.items[path].global];
}

/** Of a location's time from `from` to `to`, whatever its path. */
static inline double part_time_share(const struct analysis *analysis, uint32_t location,
                                     instr_ticks from, instr_ticks to)
{
    return analysis->part.has_spans
               ? spans_share(&process_of(analysis, location)->counted, from, to)
               : 1;
}

/** The same without the weights of windows. */
static inline double part_chosen_share(const struct analysis *analysis, uint32_t location,
                                       instr_ticks from, instr_ticks to)
{
    return analysis->part.is_timed ? spans_share(&process_of(analysis, location)->chosen, from, to)
                                   : 1;
}

static inline double part_share(const struct analysis *analysis, uint32_t location, uint32_t path,
                                instr_ticks from, instr_ticks to)
{
    return part_holds(analysis, location, path) ? part_time_share(analysis, location, from, to) : 0;
}

static inline double part_wait_share(const struct analysis *analysis, uint32_t location,
                                     const struct wait *wait)
{
    if (!analysis->part.has_spans && !analysis->part.holds)
        return 1;
    const struct call *call = call_at(analysis, (struct point){location, wait->call});
    const struct location *own = &analysis->locations[location];
    return part_share(analysis, location, call->path, call->enter, call->enter + wait->ticks) *
           (own->estimates.count > 0 ? own->estimates.items[call->path].factor : 1);
}

/** Of the slices that lead up to a call, as far as the part holds their paths. */
static inline double part_gap_share(const struct analysis *analysis, struct point at)
{
    const struct call *call = call_at(analysis, at);
    return at.call > 0 ? part_time_share(analysis, at.location, call[-1].leave, call->enter) : 0;
}

/** Adds what counts of a location's slices to an array by its paths. */
void part_add_slices(const struct analysis *analysis, uint32_t index, double *ticks);

/** Before the scan: adds to what counts of a process. Times are those of its events. */
void part_choose_span(struct analysis *analysis, uint32_t process, instr_ticks from,
                      instr_ticks to);

/** After the scan: keeps only the paths of the united tree that `is_named` marks, and those below
 *  them. Takes over the array. */
void part_choose_paths(struct analysis *analysis, bool *is_named);

/** After matching: fits the spans to the repaired clocks, and measures the part. */
void part_settle(struct analysis *analysis);
