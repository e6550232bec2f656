#include "wrappers/python/memory.h"

#include <errno.h>
#include <sys/uio.h>
#include <unistd.h>

enum { PAGE_BITS = 12 }; /* the smallest */

/* The kernel fails where a load would crash. */
static bool copy(struct python_memory *memory, uintptr_t address, void *to, size_t size)
{
    int saved_errno = errno;
    if (!memory->pid)
        memory->pid = getpid();
    struct iovec target = {to, size}, source = {(void *)address, size};
    bool is_whole = process_vm_readv(memory->pid, &target, 1, &source, 1, 0) == (ssize_t)size;
    errno = saved_errno;
    return is_whole;
}

bool python_peek_carefully(struct python_memory *memory, uintptr_t address, void *to, size_t size)
{
    if (memory->care == PYTHON_COPY)
        return copy(memory, address, to, size);
    uintptr_t first = address >> PAGE_BITS, last = (address + size - 1) >> PAGE_BITS;
    uintptr_t *of_first = &memory->checked[first % PYTHON_CHECKED_PAGES];
    uintptr_t *of_last = &memory->checked[last % PYTHON_CHECKED_PAGES];
    if (first && *of_first == first && *of_last == last) {
        memcpy(to, (const void *)address, size);
        return true;
    }
    if (!copy(memory, address, to, size))
        return false;
    *of_first = first;
    *of_last = last;
    return true;
}
