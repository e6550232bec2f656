#include "analyzer/match/stalls.h"

#include "common/mail.h"

static bool is_confirmed(const struct analysis *analysis, const struct stall *stall)
{
    return awaited_latecomer(analysis, stall->waiter, moment_at(analysis, NULL, stall->other)) &&
           !traits_at(analysis, stall->other)->polls &&
           !traits_at(analysis, stall->other)->drains_buffer;
}

void stalls_consider(const struct analysis *analysis, stalls *list, struct point at,
                     struct point other)
{
    struct stall stall = {blocked_at(analysis, at), other};
    if (at.location != other.location &&
        stall.waiter.leave - stall.waiter.since >= shortest_wait(analysis) &&
        !traits_at(analysis, at)->polls &&
        (!holds_location(analysis, other.location) || is_confirmed(analysis, &stall)))
        instr_vec_push(list, stall);
}

void stalls_settle(struct analysis *analysis, stalls *lists)
{
    struct mail mail = mail_new(analysis->share.exchange);
    each_held_process (i, analysis) {
        stalls *list = &lists[i - analysis->share.first_process];
        instr_vec_each (stall, list)
            mail_post(&mail, holder_of(analysis, stall->other.location), *stall);
        instr_vec_free(list);
    }
    free(lists);
    mail_deliver(&mail, false);
    mail_each (const struct stall, stall, &mail)
        if (is_confirmed(analysis, stall))
            add_handoff(analysis, stall->waiter.at, stall->other, LINK_PROGRESS);
    mail_free(&mail);
    deliver_handoffs(analysis);
}
