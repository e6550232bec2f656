#include "measurement/process/memory.h"

#include <errno.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

enum { ARENA_BLOCK = 64 << 10, ARENA_ALIGNMENT = 16, FIRST_MAP_CAPACITY = 256 };

void *instr_pages_new(size_t size)
{
    void *pages = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    return pages == MAP_FAILED ? NULL : pages;
}

void *instr_pages_grow(void *pages, size_t size, size_t new_size)
{
    /* A copy rather than mremap, whose moves ThreadSanitizer cannot follow. */
    void *grown = instr_pages_new(new_size);
    if (grown && pages) {
        __builtin_memcpy(grown, pages, size);
        munmap(pages, size);
    }
    return grown;
}

/* This call reads its set before it refuses the operation. */
bool instr_is_readable(uintptr_t address)
{
    uintptr_t word = address - address % sizeof(uint64_t);
    return word && syscall(SYS_rt_sigprocmask, -1, word, NULL, sizeof(uint64_t)) < 0 &&
           errno != EFAULT;
}

void *instr_arena_take(struct instr_arena *arena, size_t size)
{
    size = (size + ARENA_ALIGNMENT - 1) / ARENA_ALIGNMENT * ARENA_ALIGNMENT;
    if (size > ARENA_BLOCK)
        return instr_pages_new(size);
    if (!arena->next || size > (size_t)(arena->end - arena->next)) {
        char *block = instr_pages_new(ARENA_BLOCK);
        if (!block)
            return NULL;
        *arena = (struct instr_arena){block, block + ARENA_BLOCK};
    }
    arena->next += size;
    return arena->next - size;
}

static void place(struct instr_map *map, struct instr_map_entry entry)
{
    size_t at = instr_hash(entry.key);
    while (map->entries[at & (map->capacity - 1)].key)
        at++;
    map->entries[at & (map->capacity - 1)] = entry;
}

static bool widen(struct instr_map *map)
{
    struct instr_map wider = *map;
    wider.capacity = map->entries ? 2 * map->capacity : FIRST_MAP_CAPACITY;
    wider.entries = instr_pages_new(wider.capacity * sizeof *wider.entries);
    if (!wider.entries)
        return false;
    if (map->entries) {
        for (size_t i = 0; i < map->capacity; i++)
            if (map->entries[i].key)
                place(&wider, map->entries[i]);
        munmap(map->entries, map->capacity * sizeof *map->entries);
    }
    *map = wider;
    return true;
}

bool instr_pages_map_add(struct instr_map *map, uint64_t key, uint64_t value)
{
    if (key == 0) {
        map->has_zero = true;
        map->zero_value = value;
        return true;
    }
    if (2 * map->count >= map->capacity && !widen(map))
        return false;
    place(map, (struct instr_map_entry){key, value});
    map->count++;
    return true;
}

void instr_pages_map_clear(struct instr_map *map)
{
    if (map->entries)
        munmap(map->entries, map->capacity * sizeof *map->entries);
    *map = (struct instr_map){0};
}
