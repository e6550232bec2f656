/* Memory for code that may run inside a signal handler or inside malloc itself.
 * Callers are sheltered (see shelter.h), since these change errno. */
#pragma once

#include "common/lock.h"
#include "common/map.h"

/** Zeroed pages, or NULL. */
void *instr_pages_new(size_t size);

/** Grows pages, or makes new ones for NULL. They may move. Returns NULL and keeps them on failure.
 */
void *instr_pages_grow(void *pages, size_t size, size_t new_size);

/** Whether the aligned word at `address` can be read. It costs one system call. */
bool instr_is_readable(uintptr_t address);

/** Small zeroed blocks that are never freed. All zeros is an empty arena. */
struct instr_arena {
    char *next, *end;
};

void *instr_arena_take(struct instr_arena *arena, size_t size);

/** Adds a new key to a map that is only ever filled this way. Returns false when out of memory. */
bool instr_pages_map_add(struct instr_map *map, uint64_t key, uint64_t value);
void instr_pages_map_clear(struct instr_map *map);
