#include "analyzer/match/match.h"

#include "analyzer/part.h"

struct extent {
    instr_ticks begin, end, work_begin, work_end;
    instr_ticks before_init, after_finalize;
    uint32_t initialized, finalized;
};

static const struct extent NO_EXTENT = {.begin = UINT64_MAX, .work_begin = UINT64_MAX};

static void widen(void *item, const void *later)
{
    struct extent *all = item;
    const struct extent *more = later;
    *all = (struct extent){ticks_min(all->begin, more->begin),
                           ticks_max(all->end, more->end),
                           ticks_min(all->work_begin, more->work_begin),
                           ticks_max(all->work_end, more->work_end),
                           ticks_max(all->before_init, more->before_init),
                           ticks_max(all->after_finalize, more->after_finalize),
                           all->initialized + more->initialized,
                           all->finalized + more->finalized};
}

static struct extent extent_of(const struct location *location)
{
    const struct call *calls = location->calls.items, *init = &calls[location->facts.init_call],
                      *finalize = &calls[location->facts.finalize_call];
    instr_ticks end = instr_vec_last(&location->calls).leave;
    return (struct extent){calls->enter,
                           end,
                           init > calls ? init->leave : UINT64_MAX,
                           finalize > calls ? finalize->enter : 0,
                           init->enter - calls->enter,
                           finalize > calls ? end - finalize->leave : 0,
                           init > calls,
                           finalize > calls};
}

/* The work ends when the last rank reaches MPI_Finalize; if one never does, with the run. */
static void find_extent(struct analysis *analysis)
{
    struct extent all = NO_EXTENT;
    each_held_location (i, analysis) {
        if (analysis->locations[i].facts.events == 0 ||
            analysis->trace->locations[i].type == INSTR_LOCATION_METRIC)
            continue;
        struct extent own = extent_of(&analysis->locations[i]);
        widen(&all, &own);
    }
    exchange_combine(analysis->share.exchange, &all, 1, sizeof all, widen);
    analysis->begin = ticks_min(all.begin, all.end);
    analysis->end = all.end;
    analysis->work_begin = all.initialized ? all.work_begin : analysis->begin;
    analysis->work_end = all.finalized && all.finalized >= all.initialized ? all.work_end : all.end;
    analysis->before_init = all.before_init;
    analysis->after_finalize = all.after_finalize;
}

void match_all(struct analysis *analysis, bool wants_repair)
{
    match_gaps(analysis);
    uint64_t violations = match_messages(analysis);
    *(trace_lacks_messages(analysis->trace) ? &analysis->mispairings
                                            : &analysis->clock_violations) = violations;
    analysis->clock_violations += match_meetings(analysis);
    if (analysis->clock_violations > 0 && wants_repair) {
        build_links(analysis, false);
        order_calls(analysis);
        repair_clocks(analysis);
        evaluate_meetings(analysis);
    }
    match_window_locks(analysis);
    match_targets(analysis);
    match_latecomers(analysis);
    match_partitions(analysis);
    deliver_handoffs(analysis);
    build_links(analysis, true);
    find_extent(analysis);
    part_settle(analysis);
}
