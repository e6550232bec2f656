#include "common/vec.h"

bool instr_vec_grow(void *items_address, size_t *capacity, size_t wanted, size_t item_size)
{
    size_t grown = *capacity ? *capacity * 2 : 4;
    if (grown < wanted)
        grown = wanted;

    /* The pointer's real type is the caller's, so it is copied and not cast. */
    void *items;
    memcpy((void *)&items, items_address, sizeof items);
    items = reallocarray(items, grown, item_size);
    if (!items)
        return false;
    memcpy(items_address, (void *)&items, sizeof items);
    *capacity = grown;
    return true;
}

void *instr_grow_by_one(void *items, uint32_t count, size_t item_size)
{
    if (count == UINT32_MAX)
        instr_out_of_memory();
    bool is_full = (count & (count - 1)) == 0;
    return is_full ? instr_realloc(items, count ? 2 * (size_t)count : 1, item_size) : items;
}
