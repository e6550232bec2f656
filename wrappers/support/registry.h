/* Objects by 64-bit key, which are never removed. There is no lock: a lookup on one thread
 * never delays another, and a fork cannot leave it held. */
#pragma once

#include "common/map.h"

#include <stdatomic.h>

enum { REGISTRY_BITS = 2 };

/** The first member of each object. A registry is a pointer to one, NULL at first. */
struct registry_entry {
    uint64_t key;
    struct registry_entry *_Atomic children[1 << REGISTRY_BITS];
};

typedef struct registry_entry *_Atomic registry;

/* Walks down by the bits of the key's hash. Leaves `*link` at the entry, or where it would go. */
static inline struct registry_entry *registry_walk(registry **link, uint64_t key)
{
    for (uint64_t bits = instr_hash(key);; bits <<= REGISTRY_BITS) {
        struct registry_entry *entry = atomic_load_explicit(*link, memory_order_acquire);
        if (!entry || entry->key == key)
            return entry;
        *link = &entry->children[bits >> (64 - REGISTRY_BITS)];
    }
}

static inline void *registry_find(registry *root, uint64_t key)
{
    return registry_walk(&root, key);
}

/** Returns a zeroed object with that key, not yet added, or NULL. Preserves errno. */
void *registry_allocate(size_t size, uint64_t key);

/** Adds `entry` and returns it. If another thread added its key first, returns that thread's. */
void *registry_add(registry *root, struct registry_entry *entry);
