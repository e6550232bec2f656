#include "wrappers/support/registry.h"

#include "measurement/api/define.h"

void *registry_allocate(size_t size, uint64_t key)
{
    struct registry_entry *entry = instr_allocate(size);
    if (entry)
        entry->key = key;
    return entry;
}

void *registry_add(registry *root, struct registry_entry *entry)
{
    for (;;) {
        registry *link = root;
        struct registry_entry *present = registry_walk(&link, entry->key);
        if (present)
            return present;
        if (atomic_compare_exchange_strong(link, &present, entry))
            return entry;
    }
}
