/* The callers that an adapter has found in the stack. In a trace they stay open after a call, since
 * the next one often has the same. The thread is claimed or held. */
#pragma once

#include "measurement/api/event.h"
#include "measurement/record/visit.h"

/** Makes `callers` the innermost visits, on behalf of so many calls. Returns the outermost's token,
 *  or 0. */
instr_token instr_callers_open(struct instr_thread *thread, const struct instr_callers *callers,
                               uint64_t time, uint64_t calls);

/** Follows the end of those calls. Returns whether the callers stay open. */
bool instr_callers_keep(struct instr_thread *thread, instr_token token);

void instr_callers_close_from(struct instr_thread *thread, instr_token token);

/** Leaves those that were kept, at the end of their last call. */
INSTR_INLINE void instr_callers_close(struct instr_thread *thread)
{
    if (thread->idle_callers)
        instr_callers_close_from(thread, thread->idle_callers);
}

/** The depth without those that were kept. */
INSTR_INLINE size_t instr_true_depth(const struct instr_thread *thread)
{
    return thread->idle_callers ? thread->idle_callers - 1 : thread->depth;
}
