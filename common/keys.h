/* Numbers distinct keys (strings, or any bytes) from 0, in order of arrival.
 * All zeros is an empty table. It has no lock. */
#pragma once

#include "common/map.h"
#include "common/vec.h"

#define INSTR_NO_KEY UINT32_MAX

struct instr_key {
    char *bytes; /* a copy with a zero byte after it; its address never changes */
    size_t size;
    uint32_t same_hash; /* the previous key with this hash */
};

struct instr_keys {
    INSTR_VEC(struct instr_key) list;
    struct instr_map by_hash;
};

/** Returns the key's number, or INSTR_NO_KEY. Zero a struct's padding before using it as a key. */
uint32_t instr_keys_find(const struct instr_keys *keys, const void *bytes, size_t size);

/** Returns the key's number, adding it if new; INSTR_NO_KEY when out of memory. */
uint32_t instr_keys_try_add(struct instr_keys *keys, const void *bytes, size_t size);

/** The same for our own commands: never fails (see alloc.h). */
uint32_t instr_keys_add(struct instr_keys *keys, const void *bytes, size_t size);

void instr_keys_free(struct instr_keys *keys);

static inline uint32_t instr_keys_find_string(const struct instr_keys *keys, const char *text)
{
    return instr_keys_find(keys, text, strlen(text));
}

static inline uint32_t instr_keys_add_string(struct instr_keys *keys, const char *text)
{
    return instr_keys_add(keys, text, strlen(text));
}

static inline const char *instr_keys_string(const struct instr_keys *keys, uint32_t number)
{
    return keys->list.items[number].bytes;
}

/** Returns the table's own copy of `text`, so that equal texts have one address. */
static inline const char *instr_keys_intern(struct instr_keys *keys, const char *text)
{
    return instr_keys_string(keys, instr_keys_add_string(keys, text));
}
