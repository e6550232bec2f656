/* A hash map from any 64-bit key to a 64-bit value. All zeros is an empty one.
 * It has no lock. A change invalidates the pointers that it returned. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct instr_map_entry {
    uint64_t key, value;
};

struct instr_map {
    struct instr_map_entry *entries; /* key 0 marks a free one */
    size_t capacity, count;
    bool has_zero; /* key 0 itself lives apart */
    uint64_t zero_value;
};

/** Scatters the bits of `key`; also folds several numbers: hash(hash(a) ^ b). */
static inline uint64_t instr_hash(uint64_t key)
{
    key = (key ^ key >> 32) * 0x9e3779b97f4a7c15u;
    return key ^ key >> 29;
}

uint64_t instr_hash_bytes(const void *bytes, size_t size);

/** Returns the key's value, or NULL. */
static inline uint64_t *instr_map_find(const struct instr_map *map, uint64_t key)
{
    if (key == 0)
        return map->has_zero ? (uint64_t *)&map->zero_value : NULL;
    if (!map->entries)
        return NULL;
    for (size_t at = instr_hash(key);; at++) {
        struct instr_map_entry *entry = &map->entries[at & (map->capacity - 1)];
        if (entry->key == key)
            return &entry->value;
        if (entry->key == 0)
            return NULL;
    }
}

/** Returns the key's value, which starts as 0 for a new key; NULL when out of memory. */
uint64_t *instr_map_try_slot(struct instr_map *map, uint64_t key);

/** The same for our own commands: never NULL (see alloc.h). */
uint64_t *instr_map_slot(struct instr_map *map, uint64_t key) __attribute__((returns_nonnull));

/** For a map that numbers the items of a vec.h array from 1: the address of the key's item, which
 *  is appended as given if the key is new. */
#define instr_map_item(map, key, vec, ...)            \
    ({                                                \
        uint64_t *number_ = instr_map_slot(map, key); \
        if (*number_ == 0) {                          \
            instr_vec_push(vec, __VA_ARGS__);         \
            *number_ = (vec)->count;                  \
        }                                             \
        if (!(vec)->items)                            \
            __builtin_unreachable();                  \
        &(vec)->items[*number_ - 1];                  \
    })

/** Returns whether the key was there. */
bool instr_map_remove(struct instr_map *map, uint64_t key);

/** Visits the entries in no useful order. Start with `*position` 0. False at the end. */
bool instr_map_next(const struct instr_map *map, size_t *position, struct instr_map_entry *entry);

/** Leaves an empty map. */
void instr_map_free(struct instr_map *map);
