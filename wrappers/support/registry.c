#include "wrappers/support/registry.h"

#include <errno.h>
#include <stdlib.h>

void *registry_allocate(size_t size, uint64_t key)
{
    int saved_errno = errno;
    struct registry_entry *entry = calloc(1, size);
    if (entry)
        entry->key = key;
    errno = saved_errno;
    return entry;
}

void *registry_add(registry *root, struct registry_entry *entry)
{
    for (;;) {
        registry *link = root;
        struct registry_entry *present = registry_walk(&link, entry->key);
        if (present) {
            free(entry);
            return present;
        }
        if (atomic_compare_exchange_strong(link, &present, entry))
            return entry;
    }
}
