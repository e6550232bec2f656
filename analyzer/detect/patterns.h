/* The formulas of the wait states: matched calls in, ticks out. docs/patterns.md describes them. */
#pragma once

#include "analyzer/model.h"

/** How long a call that lasted from `begin` to `end` waited for something that came at `until`.
 *  Clock skew can place that after the end. */
static inline instr_ticks wait_until(instr_ticks begin, instr_ticks end, instr_ticks until)
{
    return ticks_between(begin, ticks_min(until, end));
}

/** Also the wait of a probe, a late post, an early wait, a join and a thread's lock. */
static inline instr_ticks late_sender(const struct call *receive, const struct call *send)
{
    return wait_until(receive->enter, receive->leave, send->enter);
}

/** A send that returned before the receive was posted did not need it. */
static inline instr_ticks late_receiver(const struct call *send, const struct call *posting)
{
    return posting->enter < send->leave ? ticks_between(send->enter, posting->enter) : 0;
}

/** A window's lock is given up somewhere in the holder's unlock, at the latest at its end. */
static inline instr_ticks window_lock_contention(const struct call *call, const struct call *unlock)
{
    return wait_until(call->enter, call->leave, unlock->leave);
}

/** The part of an Early Wait that came after the origins' last transfer. */
static inline instr_ticks late_complete(const struct call *wait, instr_ticks early_wait,
                                        instr_ticks last_transfer)
{
    return ticks_between(ticks_max(wait->enter, last_transfer), wait->enter + early_wait);
}
