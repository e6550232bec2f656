/* Entries by 64-bit key, from a pool. Unlike in common/map.h, an entry never moves, and a walk
 * costs no more than the entries that there are. All zeros is an empty table. It has no lock. */
#pragma once

#include "common/map.h"
#include "wrappers/footprint/pool.h"

/** The first member of each entry. */
struct entry {
    uint64_t key;
    struct entry *in_bucket;
    struct entry *next, **link; /* the list of all, newest first */
};

struct table {
    struct entry *first, **buckets;
    uint32_t count, bucket_count;
};

static inline struct entry **table_bucket(const struct table *table, uint64_t key)
{
    return &table->buckets[instr_hash(key) & (table->bucket_count - 1)];
}

static inline void *table_find(const struct table *table, uint64_t key)
{
    struct entry *entry = table->count ? *table_bucket(table, key) : NULL;
    while (entry && entry->key != key)
        entry = entry->in_bucket;
    return entry;
}

/** Returns a zeroed entry for a key that the table lacks, or NULL when out of memory. */
void *table_add(struct table *table, struct pool *pool, uint64_t key, size_t size);

void table_remove(struct table *table, struct pool *pool, void *entry, size_t size);

/** Gives back what an emptied table still holds. */
void table_release(struct table *table, struct pool *pool);

/** Loops with `item` pointing at each entry, which the body may remove. */
#define table_each(type, item, table)                                            \
    for (type *item = (type *)(table)->first, *item##_next;                      \
         (item) && (item##_next = (type *)((struct entry *)(item))->next, true); \
         (item) = item##_next)
