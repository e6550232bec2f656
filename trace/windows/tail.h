/* The last stretch of a thread that records in windows.
 *
 * Its file THREAD.windowsN has what the sieve has written. The TAIL continues that at some size:
 * the gap that was open then, and the latest events as they are. The tail lies in the live area,
 * and is unloaded to THREAD.tail. Joining the two gives THREAD.evt. */
#pragma once

#include "trace/format/live_format.h"
#include "trace/windows/stream.h"

void instr_events_name(char name[INSTR_SINK_NAME_SIZE], uint32_t thread);
void instr_windows_name(char name[INSTR_SINK_NAME_SIZE], uint32_t thread, uint64_t generation);

/** One of the two places for a tail, which take turns, in a part of the kind INSTR_PART_WINDOWS. */
static inline struct instr_tail *instr_tail_slot(const struct instr_ring *ring, uint64_t index)
{
    return (struct instr_tail *)((char *)ring + offsetof(struct instr_ring, chunk) +
                                 ring->capacity + index % 2 * ring->slot_size);
}

/** Writes THREAD.tail from such a part, whose thread may be running. It is all there, or as before.
 */
int instr_tail_unload(const struct instr_process_dir *dir, const struct instr_ring *ring);

/** Makes THREAD.evt from a tail with its events, and then those of `more`. If `end` is not NULL,
 * the file is ended, and described there. ENOENT means that this was done before. */
int instr_tail_join(const struct instr_process_dir *dir, uint32_t thread,
                    const struct instr_tail *tail, struct instr_stream more,
                    struct instr_location_end_def *end);
