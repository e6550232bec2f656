/* Memory and locks for code that may run inside a signal handler or inside malloc itself.
 * Callers are sheltered (see shelter.h), since these change errno. */
#pragma once

#include "common/map.h"

#include <stdatomic.h>

/** Zeroed pages, or NULL. */
void *instr_pages_new(size_t size);

/** Grows pages, or makes new ones for NULL. They may move. Returns NULL and keeps them on failure.
 */
void *instr_pages_grow(void *pages, size_t size, size_t new_size);

/** Small zeroed blocks that are never freed. All zeros is an empty arena. */
struct instr_arena {
    char *next, *end;
};

void *instr_arena_take(struct instr_arena *arena, size_t size);

/** Adds a new key to a map that is only ever filled this way. Returns false when out of memory. */
bool instr_pages_map_add(struct instr_map *map, uint64_t key, uint64_t value);

/** Not a pthread mutex, since an adapter records those. Zero is unlocked. */
typedef atomic_bool instr_lock;

void instr_lock_take(instr_lock *lock);

static inline void instr_lock_drop(instr_lock *lock)
{
    atomic_store_explicit(lock, false, memory_order_release);
}

/** Lets other threads run for about INSTR_PAUSE_MICROSECONDS. Not a cancellation point. */
void instr_pause(void);

enum { INSTR_PAUSE_MICROSECONDS = 100 };
