#include "common/map.h"

#include "common/alloc.h"

#include <stdlib.h>
#include <string.h>

uint64_t instr_hash_bytes(const void *bytes, size_t size)
{
    uint64_t hash = size;
    for (size_t at = 0; at < size; at += sizeof hash) {
        uint64_t word = 0;
        memcpy(&word, (const char *)bytes + at, size - at < sizeof word ? size - at : sizeof word);
        hash = instr_hash(hash ^ word);
    }
    return hash;
}

static struct instr_map_entry *place_of(const struct instr_map *map, uint64_t key)
{
    for (size_t at = instr_hash(key);; at++) {
        struct instr_map_entry *entry = &map->entries[at & (map->capacity - 1)];
        if (entry->key == key || entry->key == 0)
            return entry;
    }
}

static bool grow(struct instr_map *map)
{
    struct instr_map grown = *map;
    grown.capacity = map->capacity ? map->capacity * 2 : 8;
    grown.entries = calloc(grown.capacity, sizeof *grown.entries);
    if (!grown.entries)
        return false;
    for (size_t i = 0; i < map->capacity; i++)
        if (map->entries[i].key)
            *place_of(&grown, map->entries[i].key) = map->entries[i];
    free(map->entries);
    *map = grown;
    return true;
}

uint64_t *instr_map_try_slot(struct instr_map *map, uint64_t key)
{
    uint64_t *value = instr_map_find(map, key);
    if (value)
        return value;

    if (key == 0) {
        map->has_zero = true;
        value = &map->zero_value;
    } else {
        if (map->count >= map->capacity / 2 && !grow(map))
            return NULL;
        struct instr_map_entry *entry = place_of(map, key);
        entry->key = key;
        value = &entry->value;
    }
    map->count++;
    *value = 0;
    return value;
}

uint64_t *instr_map_slot(struct instr_map *map, uint64_t key)
{
    uint64_t *value = instr_map_try_slot(map, key);
    if (!value)
        instr_out_of_memory();
    return value;
}

/* Moves later entries back into the gap, so that a search needs no tombstones. */
static void close_gap(struct instr_map *map, size_t gap)
{
    size_t mask = map->capacity - 1;
    for (size_t at = (gap + 1) & mask; map->entries[at].key; at = (at + 1) & mask) {
        size_t from_home = (at - instr_hash(map->entries[at].key)) & mask;
        if (from_home >= ((at - gap) & mask)) {
            map->entries[gap] = map->entries[at];
            gap = at;
        }
    }
    map->entries[gap].key = 0;
}

bool instr_map_remove(struct instr_map *map, uint64_t key)
{
    if (!instr_map_find(map, key))
        return false;
    if (key == 0)
        map->has_zero = false;
    else
        close_gap(map, (size_t)(place_of(map, key) - map->entries));
    map->count--;
    return true;
}

bool instr_map_next(const struct instr_map *map, size_t *position, struct instr_map_entry *entry)
{
    while (*position < map->capacity) {
        *entry = map->entries[(*position)++];
        if (entry->key)
            return true;
    }
    if (*position > map->capacity || !map->has_zero)
        return false;
    (*position)++;
    *entry = (struct instr_map_entry){0, map->zero_value};
    return true;
}

void instr_map_free(struct instr_map *map)
{
    free(map->entries);
    *map = (struct instr_map){0};
}
