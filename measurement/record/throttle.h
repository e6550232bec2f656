/* Switches off regions that prove frequent and short.
 *
 * Each thread tallies its own visits, and adds them to the region's totals after some calls or some
 * time. So the verdict rests on the mean over all threads and the whole run so far, and threads
 * seldom write to a shared cache line. */
#pragma once

#include "measurement/record/regions.h"

/** Needs the clock's rate. */
void instr_throttle_prepare(void);

/** Counts a visit of so many ticks, and throttles its region if the totals say so. */
void instr_throttle_add(struct instr_thread *thread, const struct instr_frame *frame,
                        uint64_t ticks);

/** The same for the visit that the thread's latest event has ended. */
INSTR_INLINE void instr_throttle_count(struct instr_thread *thread, const struct instr_frame *frame)
{
    instr_throttle_add(thread, frame, thread->last_time - frame->entered);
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
