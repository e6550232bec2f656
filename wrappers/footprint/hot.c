#include "wrappers/footprint/hot.h"

enum { PRECISION = 1024 };

static void prune_if_large(struct hot *hot, struct pool *pool)
{
    if (hot->addresses.count < 2 * (PRECISION + hot->survivors))
        return;
    hot->slack = hot->accesses / PRECISION;
    table_each (struct hot_address, address, &hot->addresses)
        if (address->accesses + address->missed <= hot->slack)
            table_remove(&hot->addresses, pool, address, sizeof *address);
    hot->survivors = hot->addresses.count;
}

static inline void add(struct hot *hot, struct pool *pool, const struct hot_address *given)
{
    struct hot_address *address = table_find(&hot->addresses, given->entry.key);
    if (!address) {
        address = table_add(&hot->addresses, pool, given->entry.key, sizeof *address);
        if (!address)
            return;
        address->missed = hot->slack;
        address->place = given->place;
    } else if (!address->place->variable[0] ||
               (given->accesses > address->accesses && given->place->variable[0])) {
        address->place = given->place; /* a block that was freed may have had another name */
    }
    address->accesses += given->accesses;
    address->missed += given->missed;
}

void hot_count(struct hot *hot, struct pool *pool, uintptr_t address, const struct place *place)
{
    add(hot, pool, &(struct hot_address){.entry.key = address, .accesses = 1, .place = place});
    hot->accesses++;
    prune_if_large(hot, pool);
}

void hot_add(struct hot *hot, struct pool *pool, const struct hot *other)
{
    table_each (const struct hot_address, address, &other->addresses)
        add(hot, pool, address);
    hot->accesses += other->accesses;
    prune_if_large(hot, pool);
}

void hot_clear(struct hot *hot, struct pool *pool)
{
    table_each (struct hot_address, address, &hot->addresses)
        table_remove(&hot->addresses, pool, address, sizeof *address);
    hot->accesses = hot->slack = hot->survivors = 0;
}
