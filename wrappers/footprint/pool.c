#include "wrappers/footprint/pool.h"

#include <errno.h>
#include <string.h>
#include <sys/mman.h>

enum { CHUNK = 64 << 10, BATCH = 256, FIRST_ARRAY_COUNT = 64 };

struct pool_block {
    struct pool_block *next, *next_batch;
};

/* Workers take the blocks that their master gives back, so full lists go where all can get them. */
static struct {
    instr_lock lock;
    struct pool_block *_Atomic batches[POOL_CLASSES];
} surplus;

static _Atomic uint64_t held, peak;
static atomic_bool has_failed;

static void *map(size_t size)
{
    if (pool_has_failed())
        return NULL;
    int saved_errno = errno;
    void *pages = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    errno = saved_errno;
    if (pages == MAP_FAILED) {
        atomic_store(&has_failed, true);
        return NULL;
    }
    raise_to(&peak, atomic_fetch_add(&held, size) + size);
    return pages;
}

static size_t class_of(size_t size)
{
    return (size + POOL_GRAIN - 1) / POOL_GRAIN;
}

static void refill(struct pool_list *list, size_t class)
{
    instr_lock_take(&surplus.lock);
    list->first = surplus.batches[class];
    if (list->first) {
        surplus.batches[class] = list->first->next_batch;
        list->count = BATCH;
    }
    instr_lock_drop(&surplus.lock);
}

static void *carve(struct pool *pool, size_t size)
{
    if ((uintptr_t)pool->end - (uintptr_t)pool->next < size) {
        char *chunk = map(CHUNK);
        if (!chunk)
            return NULL;
        pool->next = chunk;
        pool->end = chunk + CHUNK;
    }
    pool->next += size;
    return pool->next - size;
}

void *pool_take(struct pool *pool, size_t size)
{
    if (size > POOL_LARGEST_SMALL)
        return map(size);
    size_t class = class_of(size);
    struct pool_list *list = &pool->spare[class];
    if (!list->first && atomic_load_explicit(&surplus.batches[class], memory_order_relaxed))
        refill(list, class);
    struct pool_block *block = list->first;
    if (!block)
        return carve(pool, class * POOL_GRAIN);
    list->first = block->next;
    list->count--;
    return memset(block, 0, class * POOL_GRAIN);
}

/* Keeps one batch, so that a thread at the limit does not pass it to and fro. */
static void shed(struct pool_list *list, size_t class)
{
    struct pool_block *last = list->first;
    for (size_t i = 1; i < BATCH; i++)
        last = last->next;
    struct pool_block *batch = last->next;
    last->next = NULL;
    list->count = BATCH;
    instr_lock_take(&surplus.lock);
    batch->next_batch = surplus.batches[class];
    surplus.batches[class] = batch;
    instr_lock_drop(&surplus.lock);
}

void pool_give(struct pool *pool, void *block, size_t size)
{
    if (!block)
        return;
    if (size > POOL_LARGEST_SMALL) {
        int saved_errno = errno;
        munmap(block, size);
        errno = saved_errno;
        atomic_fetch_sub(&held, size);
        return;
    }
    struct pool_list *list = &pool->spare[class_of(size)];
    ((struct pool_block *)block)->next = list->first;
    list->first = block;
    if (++list->count == (size_t)2 * BATCH)
        shed(list, class_of(size));
}

bool pool_reach(struct pool *pool, void *array_address, uint32_t *count, size_t size,
                uint32_t index)
{
    if (index < *count)
        return true;
    uint32_t wanted = *count ? *count : FIRST_ARRAY_COUNT;
    while (wanted <= index)
        wanted *= 2;
    void *old, *longer = pool_take(pool, wanted * size);
    if (!longer)
        return false;
    memcpy((void *)&old, array_address, sizeof old);
    if (old)
        memcpy(longer, old, *count * size);
    pool_give(pool, old, *count * size);
    memcpy(array_address, (void *)&longer, sizeof longer);
    *count = wanted;
    return true;
}

const char *pool_copy_text(struct pool *pool, const char *text)
{
    char *copy = text ? pool_take(pool, strlen(text) + 1) : NULL;
    return copy ? memcpy(copy, text, strlen(text) + 1) : "";
}

uint64_t pool_peak(void)
{
    return atomic_load(&peak);
}

bool pool_has_failed(void)
{
    return atomic_load_explicit(&has_failed, memory_order_relaxed);
}
