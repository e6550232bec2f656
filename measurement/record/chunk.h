/* A thread's event file, filled one chunk at a time: through a shared mapping, which outlives the
 * process, or in memory that is written when it is full. The thread is claimed or held. */
#pragma once

#include "measurement/record/thread.h"

/** Makes room for two more events, which are due at `time`. On failure the recording stops. */
bool instr_chunk_renew(struct instr_thread *thread, uint64_t time);

INSTR_INLINE bool instr_chunk_has_room(const struct instr_thread *thread)
{
    return (uintptr_t)thread->next < (uintptr_t)thread->limit;
}

/* The callers of these two are sheltered. */

/** Puts in the file what is only in memory so far. Recording can go on. */
void instr_chunk_save(struct instr_thread *thread);

/** Ends a file in which nothing is left open, so that sealing need not read it. */
void instr_chunk_finish(struct instr_thread *thread);
