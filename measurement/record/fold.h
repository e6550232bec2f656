/* Folds a loop of failed polls or of tiny calls on files. Instead of being written, those and the
 * short visits around them are added up by call path. Before the thread's next other event, each
 * path is written as one visit that carries the count and lasts the summed time. */
#pragma once

#include "measurement/record/thread.h"

/** Whether the probes are to ask the next two functions first. */
INSTR_INLINE bool instr_fold_takes_probes(void)
{
    const struct instr_thread *thread = instr_own_thread();
    return INSTR_UNLIKELY(instr_thread_key(thread) & INSTR_KEY_DEFERRED) && thread->is_polling;
}

/** Do a probe's work. They return 0 or false if they leave it to the probe. */
instr_token instr_fold_enter(struct instr_region *region);
bool instr_fold_exit(instr_token token);

/** Writes the folded polls, and a script's spans up to `time`. The thread is claimed. */
void instr_fold_settle(struct instr_thread *thread, uint64_t time);

/** Has that done, and idle callers closed, before the thread's next other event. */
void instr_fold_defer(struct instr_thread *thread);
