/* Accesses by address, in bounded memory: Manku and Motwani's lossy counting. An address is
 * forgotten while it has under a thousandth of the accesses, so a count can be that much short. */
#pragma once

#include "wrappers/footprint/table.h"

/** What the library keeps of a site, whose own module may be unloaded. */
struct place {
    const char *variable, *file;
    uint32_t line;
};

struct hot_address {
    struct entry entry;
    uint64_t accesses;
    uint64_t missed; /* the most that it can have had while it was forgotten */
    const struct place *place;
};

/** All zeros is an empty one. */
struct hot {
    struct table addresses;
    uint64_t accesses, slack;
    uint32_t survivors; /* of the last pruning */
};

void hot_count(struct hot *hot, struct pool *pool, uintptr_t address, const struct place *place);
void hot_add(struct hot *hot, struct pool *pool, const struct hot *other);
void hot_clear(struct hot *hot, struct pool *pool);
