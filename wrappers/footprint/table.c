#include "wrappers/footprint/table.h"

enum { FIRST_BUCKET_COUNT = 16 };

static void put_in_bucket(struct table *table, struct entry *entry)
{
    struct entry **bucket = table_bucket(table, entry->key);
    entry->in_bucket = *bucket;
    *bucket = entry;
}

static bool grow(struct table *table, struct pool *pool)
{
    uint32_t count = table->bucket_count ? 2 * table->bucket_count : FIRST_BUCKET_COUNT;
    struct entry **buckets = (struct entry **)pool_take(pool, count * sizeof(struct entry *));
    if (!buckets)
        return false;
    pool_give(pool, (void *)table->buckets, table->bucket_count * sizeof(struct entry *));
    table->buckets = buckets;
    table->bucket_count = count;
    for (struct entry *entry = table->first; entry; entry = entry->next)
        put_in_bucket(table, entry);
    return true;
}

void *table_add(struct table *table, struct pool *pool, uint64_t key, size_t size)
{
    if (table->count == table->bucket_count && !grow(table, pool))
        return NULL;
    struct entry *entry = pool_take(pool, size);
    if (!entry)
        return NULL;
    *entry = (struct entry){.key = key, .next = table->first, .link = &table->first};
    if (table->first)
        table->first->link = &entry->next;
    table->first = entry;
    table->count++;
    put_in_bucket(table, entry);
    return entry;
}

void table_remove(struct table *table, struct pool *pool, void *entry, size_t size)
{
    struct entry *removed = entry, **bucket = table_bucket(table, removed->key);
    while (*bucket != removed)
        bucket = &(*bucket)->in_bucket;
    *bucket = removed->in_bucket;
    *removed->link = removed->next;
    if (removed->next)
        removed->next->link = removed->link;
    table->count--;
    pool_give(pool, entry, size);
}

void table_release(struct table *table, struct pool *pool)
{
    pool_give(pool, (void *)table->buckets, table->bucket_count * sizeof(struct entry *));
    *table = (struct table){0};
}
