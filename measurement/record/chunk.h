/* A thread's event file, filled one chunk at a time in the thread's ring. The thread is claimed or
 * held. */
#pragma once

#include "measurement/record/thread.h"
#include "trace/write/unload.h"

/** Makes room for two more events, which are due at `time`. On failure the recording stops. */
bool instr_chunk_renew(struct instr_thread *thread, uint64_t time);

INSTR_INLINE bool instr_chunk_has_room(const struct instr_thread *thread)
{
    return (uintptr_t)thread->next < (uintptr_t)thread->limit;
}

/** Lets the events before the cursor be unloaded. */
INSTR_INLINE void instr_chunk_publish(struct instr_thread *thread, const uint8_t *next)
{
    atomic_store_explicit(&thread->chunk.ring->end, (uintptr_t)next, memory_order_release);
}

/** The bytes of all its events so far; or 0 if it records in windows. */
uint64_t instr_chunk_file_size(const struct instr_thread *thread);

/** Writes the rest of a file in which nothing is left open, and ends it, so that sealing need not
 *  read it. Returns 0 or an errno value. The caller has room. */
int instr_chunk_finish(struct instr_thread *thread);
