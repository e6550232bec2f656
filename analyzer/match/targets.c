/* One-sided calls that wait for a passive target. Without help from the network, a library serves
 * them only while the target is in an MPI call of its own. Only the times show whether it did. */
#include "analyzer/match/match.h"

enum {
    /* The target's absence is at least this many times the rest of the origin's call. That limits
     * how often a transfer that is merely long ends just after the target's return by chance. */
    PROMPTLY = 10,
    MOST_TRIES = 64,
};

struct point target_return(const struct analysis *analysis, struct point at, uint32_t process)
{
    const struct call *origin = call_at(analysis, at);
    uint32_t target = analysis->trace->processes[process].first_location;
    const struct location *location = &analysis->locations[target];
    uint32_t end = calls_entered_by(location, location->calls.count, origin->leave), entry = NONE;
    for (uint32_t tries = 0; tries < end && tries < MOST_TRIES; tries++) {
        uint32_t i = end - 1 - tries;
        const struct call *call = &location->calls.items[i];
        if (entry != NONE) {
            instr_ticks back = location->calls.items[entry].enter;
            instr_ticks absence = ticks_between(ticks_max(origin->enter, call->leave), back);
            if (absence >= shortest_wait(analysis) && absence >= PROMPTLY * (origin->leave - back))
                return (struct point){target, entry};
        }
        if (call->enter <= origin->enter)
            break;
        if (instr_catalog_within(traits_of(analysis, location, call->path)->time_class, METRIC_MPI))
            entry = i;
    }
    return (struct point){NONE, 0};
}

void match_targets(struct analysis *analysis)
{
    for (uint32_t i = 0; i < analysis->trace->process_count; i++) {
        instr_vec_each (access, &analysis->processes[i].accesses) {
            struct point back = target_return(analysis, access->at, access->target);
            if (back.location != NONE)
                add_handoff(analysis, access->at, back, LINK_TARGET);
        }
        instr_vec_free(&analysis->processes[i].accesses);
    }
}
