/* The program's heap blocks. What a call writes to one that it then frees need not come out. */
#include "wrappers/footprint/state.h"

/* A record for each smaller block would outweigh the shadow of its bytes. */
enum { SMALLEST_BLOCK = 256, SHARDS = 64 };

struct block {
    struct entry entry;
    size_t size;
};

static struct shard {
    _Alignas(64) instr_lock lock;
    struct table blocks;
} shards[SHARDS];

/* Notes the size of the block at `address`, and returns the one that was noted before, or 0. */
static size_t exchange(struct thread *thread, uintptr_t address, size_t size)
{
    struct shard *shard = &shards[(instr_hash(address) >> 32) % SHARDS];
    instr_lock_take(&shard->lock);
    struct block *block = table_find(&shard->blocks, address);
    size_t previous = block ? block->size : 0;
    if (block)
        table_remove(&shard->blocks, &thread->pool, block, sizeof *block);
    if (size >= SMALLEST_BLOCK &&
        (block = table_add(&shard->blocks, &thread->pool, address, sizeof *block)))
        block->size = size;
    instr_lock_drop(&shard->lock);
    return previous;
}

void instr_memory_allocate(const void *block, size_t size)
{
    struct thread *thread = block ? thread_seize() : NULL;
    if (!thread)
        return;
    exchange(thread, (uintptr_t)block, size);
    thread_release(thread);
}

static bool is_touched(const struct thread *thread, uint64_t page_number)
{
    for (uint32_t i = 0; i < thread->depth; i++)
        if (thread->frames[i].kind != FRAME_FORK &&
            table_find(&thread->frames[i].usage.bytes, page_number))
            return true;
    return false;
}

static void mark_freed(struct thread *thread, uintptr_t address, size_t size)
{
    while (size) {
        size_t begin = address % PAGE_BYTES;
        size_t part = size < PAGE_BYTES - begin ? size : PAGE_BYTES - begin;
        struct page *page = NULL;
        if (is_touched(thread, address >> PAGE_SHIFT))
            page =
                bytes_page(&thread->top->holder->usage.bytes, &thread->pool, address >> PAGE_SHIFT);
        if (page)
            page_free(page, &thread->pool, begin, begin + part);
        address += part;
        size -= part;
    }
}

void instr_memory_free(const void *block)
{
    struct thread *thread = block ? thread_seize() : NULL;
    if (!thread)
        return;
    size_t size = exchange(thread, (uintptr_t)block, 0);
    if (thread->top)
        mark_freed(thread, (uintptr_t)block, size);
    thread_release(thread);
}
