/* One-sided calls that wait for a passive target. Without help from the network, a library serves
 * them only while the target is in an MPI call of its own. Only the times show whether it did. */
#include "analyzer/match/match.h"

#include "common/mail.h"

enum {
    /* The target's absence is at least this many times the rest of the origin's call. That limits
     * how often a transfer that is merely long ends just after the target's return by chance. */
    PROMPTLY = 10,
    MOST_TRIES = 64,
};

struct point target_return(const struct analysis *analysis, struct moment origin, uint32_t process)
{
    uint32_t target = analysis->trace->processes[process].first_location;
    const struct location *location = &analysis->locations[target];
    uint32_t end = calls_entered_by(location, location->calls.count, origin.leave), entry = NONE;
    for (uint32_t tries = 0; tries < end && tries < MOST_TRIES; tries++) {
        uint32_t i = end - 1 - tries;
        const struct call *call = &location->calls.items[i];
        if (entry != NONE) {
            instr_ticks back = location->calls.items[entry].enter;
            instr_ticks absence = ticks_between(ticks_max(origin.enter, call->leave), back);
            if (absence >= shortest_wait(analysis) && absence >= PROMPTLY * (origin.leave - back))
                return (struct point){target, entry};
        }
        if (call->enter <= origin.enter)
            break;
        if (instr_catalog_within(traits_of(analysis, location, call->path)->time_class, METRIC_MPI))
            entry = i;
    }
    return (struct point){NONE, 0};
}

struct request {
    struct moment times;
    struct window_access access;
};

static bool serve_requests(struct analysis *analysis, struct mail *mail, bool has_more)
{
    has_more = mail_deliver(mail, has_more);
    mail_each (const struct request, request, mail) {
        struct point back = target_return(analysis, request->times, request->access.target);
        if (back.location != NONE)
            add_handoff(analysis, request->access.at, back, LINK_TARGET);
    }
    return has_more;
}

void match_targets(struct analysis *analysis)
{
    struct mail mail = mail_new(analysis->share.exchange);
    each_held_process (i, analysis) {
        instr_vec_each (access, &analysis->processes[i].accesses) {
            mail_post(&mail, holder_of_process(analysis, access->target),
                      (struct request){moment_at(analysis, NULL, access->at), *access});
            if (mail_is_full(&mail))
                serve_requests(analysis, &mail, true);
        }
        instr_vec_free(&analysis->processes[i].accesses);
    }
    while (serve_requests(analysis, &mail, false)) {
    }
    mail_free(&mail);
}
