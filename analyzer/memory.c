#include "analyzer/memory.h"

#include <malloc.h>
#include <stdint.h>
#include <sys/mman.h>
#include <unistd.h>

/* Two huge pages, so that a block holds a whole one wherever it starts. */
enum { LARGE_BLOCK = 4 << 20 };

void memory_prefer_huge_pages(void *block, size_t size)
{
    if (size < LARGE_BLOCK)
        return;
    /* The advice covers the allocator's whole mapping. A part would split it, and realloc could
     * then no longer move it without copying. */
    uintptr_t begin = (uintptr_t)block & -(uintptr_t)sysconf(_SC_PAGESIZE);
    madvise((void *)begin, (uintptr_t)block + malloc_usable_size(block) - begin, MADV_HUGEPAGE);
}

void *bulk_alloc(size_t count, size_t size)
{
    void *block = instr_alloc(count, size);
    memory_prefer_huge_pages(block, count * size);
    return block;
}
