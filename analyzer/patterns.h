/* The formulas of the wait states: matched calls in, ticks out. docs/patterns.md describes them. */
#pragma once

#include "analyzer/model.h"

/** How long a call that lasted from `begin` to `end` waited for something that came at `until`.
 *  Clock skew can place that after the end. */
static inline instr_ticks wait_until(instr_ticks begin, instr_ticks end, instr_ticks until)
{
    return ticks_between(begin, ticks_min(until, end));
}

/** A send that returned before the receive was posted did not need it. */
static inline instr_ticks late_receiver(const struct call *send, instr_ticks posted)
{
    return posted < send->leave ? ticks_between(send->enter, posted) : 0;
}

/** The part of an Early Wait that came after the origins' last transfer. */
static inline instr_ticks late_complete(const struct call *wait, instr_ticks early_wait,
                                        instr_ticks last_transfer)
{
    return ticks_between(ticks_max(wait->enter, last_transfer), wait->enter + early_wait);
}
