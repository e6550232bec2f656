/* Switches off regions that prove frequent and short.
 *
 * Each thread tallies its own visits, and adds them to the region's totals after some calls or some
 * time. So the verdict rests on the mean over all threads and the whole run so far, and threads
 * seldom write to a shared cache line. */
#pragma once

#include "measurement/regions.h"

enum {
    INSTR_THROTTLE_CALLS = 2048,
    INSTR_THROTTLE_MEAN_NS = 5000,
    INSTR_TALLY_CALLS = 256,
};

/** Needs the clock's rate. */
void instr_throttle_prepare(void);

/** Adds the tally of the frame's region to its totals, and throttles it if they say so. */
void instr_throttle_judge(const struct instr_frame *frame, struct instr_tally *tally);

/** Makes room for a region's tally. */
bool instr_tallies_grow(struct instr_thread *thread, uint32_t id);

/** Counts a visit that has just ended. The thread has room for its tally. Returns the tally if it
 * is time to judge, or else NULL. */
INSTR_INLINE struct instr_tally *instr_throttle_count(struct instr_thread *thread, uint32_t id,
                                                      uint64_t ticks)
{
    struct instr_tally *tally = &thread->tallies[id];
    tally->ticks += ticks;
    if (INSTR_LIKELY(++tally->calls < INSTR_TALLY_CALLS &&
                     tally->ticks < instr_process.tally_period))
        return NULL;
    return tally;
}

/** Exempts the thread's open regions from throttling for good. */
INSTR_INLINE void instr_throttle_protect_open(struct instr_thread *thread)
{
    for (struct instr_frame *frame = &thread->frames[thread->depth]; !frame->is_protected;
         frame--) {
        frame->is_protected = true;
        if (!atomic_load_explicit(&frame->known->is_protected, memory_order_relaxed))
            atomic_store_explicit(&frame->known->is_protected, true, memory_order_relaxed);
    }
}
