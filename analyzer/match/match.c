#include "analyzer/match/match.h"

#include "analyzer/part.h"

/* The work ends when the last rank reaches MPI_Finalize; if one never does, with the run. */
static void find_extent(struct analysis *analysis)
{
    instr_ticks begin = UINT64_MAX, end = 0, work_begin = UINT64_MAX, work_end = 0;
    uint32_t initialized = 0, finalized = 0;
    for (uint32_t i = 0; i < analysis->trace->location_count; i++) {
        const struct location *location = &analysis->locations[i];
        if (location->facts.events == 0 ||
            analysis->trace->locations[i].type == INSTR_LOCATION_METRIC)
            continue;
        const struct call *calls = location->calls.items;
        begin = ticks_min(begin, calls[0].enter);
        end = ticks_max(end, instr_vec_last(&location->calls).leave);
        if (location->facts.init_call) {
            initialized++;
            work_begin = ticks_min(work_begin, calls[location->facts.init_call].leave);
        }
        if (location->facts.finalize_call) {
            finalized++;
            work_end = ticks_max(work_end, calls[location->facts.finalize_call].enter);
        }
    }
    analysis->begin = ticks_min(begin, end);
    analysis->end = end;
    analysis->work_begin = initialized ? work_begin : analysis->begin;
    analysis->work_end = finalized && finalized >= initialized ? work_end : end;
}

void match_all(struct analysis *analysis, bool wants_repair)
{
    match_gaps(analysis);
    uint64_t violations = match_messages(analysis);
    *(trace_lacks_messages(analysis->trace) ? &analysis->mispairings
                                            : &analysis->clock_violations) = violations;
    match_meetings(analysis);
    analysis->clock_violations += evaluate_meetings(analysis);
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
    build_links(analysis, true);
    find_extent(analysis);
    part_settle(analysis);
}
