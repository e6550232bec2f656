/* Memory that stays apart from the program's heap, and a lock. Both preserve errno. */
#pragma once

#include "common/lock.h"

#include <stdatomic.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum { POOL_GRAIN = 16, POOL_LARGEST_SMALL = 1024 };
enum { POOL_CLASSES = POOL_LARGEST_SMALL / POOL_GRAIN + 1 };

/** One thread's blocks. Any pool takes back what another gave out. All zeros is an empty one. */
struct pool {
    char *next, *end;
    struct pool_list {
        struct pool_block *first;
        size_t count;
    } spare[POOL_CLASSES];
};

/** Zeroed memory, or NULL. Above POOL_LARGEST_SMALL, `pool` may be NULL. */
void *pool_take(struct pool *pool, size_t size);

/** Ignores NULL. */
void pool_give(struct pool *pool, void *block, size_t size);

/** Makes an array of `*count` items hold `index`; new items are zero. False when out of memory. */
bool pool_reach(struct pool *pool, void *array_address, uint32_t *count, size_t size,
                uint32_t index);

/** A copy that is never given back; "" for NULL, and when out of memory. */
const char *pool_copy_text(struct pool *pool, const char *text);

/** The most bytes that all pools have held together. */
uint64_t pool_peak(void);

/** Whether any request has failed. Callers carry on without the block, and the figures are void. */
bool pool_has_failed(void);

static inline void raise_to(_Atomic uint64_t *maximum, uint64_t value)
{
    uint64_t seen = atomic_load_explicit(maximum, memory_order_relaxed);
    while (seen < value && !atomic_compare_exchange_weak(maximum, &seen, value))
        continue;
}
