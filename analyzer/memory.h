/* Arrays that grow with the trace. They ask for huge pages, since faulting in small ones takes a
 * quarter of the analysis of many messages. Once memory is short, new ones lie in temporary files,
 * which the kernel pages in and out as the stages go through them. */
#pragma once

#include "common/vec.h"

#include <stdint.h>

/** The bytes that this process may use: the least of what the host has free, of its control group's
 *  limit and of `ulimit -d`. */
uint64_t memory_available(void);

/** Before the analysis. Without a limit, nothing goes to files. */
void memory_set_limit(uint64_t bytes);
uint64_t memory_limit(void);

bool memory_is_short(void);

/** Where the files go. */
const char *memory_directory(void);

/** From now on, all large arrays go to files. */
void memory_expect_shortage(void);

/** `block` is from malloc, and nothing after its first `used` bytes has been written. Does nothing
 *  to a small one. */
void memory_place(void *block, size_t used, size_t size);

/** As instr_alloc(). */
void *bulk_alloc(size_t count, size_t size);

/** Makes room for an estimated count, if it can. Room that stays unused costs only addresses. */
#define bulk_expect(vec, estimate)                                                \
    do {                                                                          \
        size_t estimate_ = (estimate);                                            \
        if (estimate_ > (vec)->capacity && instr_vec_try_reserve(vec, estimate_)) \
            memory_place((vec)->items, (vec)->count *instr_vec_item_size(vec),    \
                         (vec)->capacity *instr_vec_item_size(vec));              \
    } while (0)

/** For walks from the end of many arrays at once, which the processor does not foresee. */
static inline void prefetch_earlier(const void *item)
{
    __builtin_prefetch((const void *)((uintptr_t)item - 256));
}
