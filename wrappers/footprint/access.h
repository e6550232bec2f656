/* What the probes of single accesses share with those of whole sweeps. */
#pragma once

#include "wrappers/footprint/state.h"

#define INLINE static inline __attribute__((always_inline))
#define UNLIKELY(condition) __builtin_expect(!!(condition), 0)

/** NULL when out of memory. Another call may move it. */
struct cursor *cursor_of(struct thread *thread, struct instr_memory_site *site);

/** Marks bytes in the innermost call that has a usage. */
void mark_bytes(struct thread *thread, struct cursor *cursor, uintptr_t address, size_t size,
                bool writes);

/** Counts `times` accesses, each as far from the previous one as `address` is. If they are more
 *  than one, that must be as far as last time. */
INLINE void count_accesses(struct thread *thread, struct cursor *cursor, uintptr_t address,
                           size_t size, uint64_t times)
{
    uintptr_t stride = address - cursor->address;
    if (stride == size || stride == -size)
        thread->counts.of[COUNT_UNIT] += times;
    else if (stride == 0)
        thread->counts.of[COUNT_SAME] += times;
    else
        thread->counts.of[COUNT_IRREGULAR - (stride == cursor->stride)] += times;
    thread->counts.of[COUNT_TRAFFIC] += times * size;
    cursor->address = address + (times - 1) * stride;
    cursor->stride = stride;
}
