/* Arrays that grow with the trace. They ask for huge pages, since faulting in small ones takes a
 * quarter of the analysis of many messages. */
#pragma once

#include "common/vec.h"

#include <stdint.h>

/** Does nothing to a small block. */
void memory_prefer_huge_pages(void *block, size_t size);

/** As instr_alloc(). */
void *bulk_alloc(size_t count, size_t size);

/** Makes room for an estimated count, if it can. Room that stays unused costs only addresses. */
#define bulk_expect(vec, estimate)                                                             \
    do {                                                                                       \
        size_t estimate_ = (estimate);                                                         \
        if (estimate_ > (vec)->capacity && instr_vec_try_reserve(vec, estimate_))              \
            memory_prefer_huge_pages((vec)->items, (vec)->capacity *instr_vec_item_size(vec)); \
    } while (0)

/** For walks from the end of many arrays at once, which the processor does not foresee. */
static inline void prefetch_earlier(const void *item)
{
    __builtin_prefetch((const void *)((uintptr_t)item - 256));
}
