#include "common/keys.h"

uint32_t instr_keys_find(const struct instr_keys *keys, const void *bytes, size_t size)
{
    const uint64_t *latest = instr_map_find(&keys->by_hash, instr_hash_bytes(bytes, size));
    uint32_t number = latest ? (uint32_t)(*latest - 1) : INSTR_NO_KEY;
    while (number != INSTR_NO_KEY) {
        const struct instr_key *key = &keys->list.items[number];
        if (key->size == size && (size == 0 || memcmp(key->bytes, bytes, size) == 0))
            break;
        number = key->same_hash;
    }
    return number;
}

uint32_t instr_keys_try_add(struct instr_keys *keys, const void *bytes, size_t size)
{
    uint32_t number = instr_keys_find(keys, bytes, size);
    if (number != INSTR_NO_KEY)
        return number;

    /* The map holds a number plus one, so its 0 for a new hash reads as INSTR_NO_KEY. */
    uint64_t *latest = instr_map_try_slot(&keys->by_hash, instr_hash_bytes(bytes, size));
    if (!latest || !instr_vec_try_reserve(&keys->list, keys->list.count + 1))
        return INSTR_NO_KEY;
    char *copy = malloc(size + 1);
    if (!copy)
        return INSTR_NO_KEY;
    if (size)
        memcpy(copy, bytes, size);
    copy[size] = '\0';

    number = (uint32_t)keys->list.count++;
    keys->list.items[number] = (struct instr_key){copy, size, (uint32_t)(*latest - 1)};
    *latest = keys->list.count;
    return number;
}

uint32_t instr_keys_add(struct instr_keys *keys, const void *bytes, size_t size)
{
    uint32_t number = instr_keys_try_add(keys, bytes, size);
    if (number == INSTR_NO_KEY)
        instr_out_of_memory();
    return number;
}

void instr_keys_free(struct instr_keys *keys)
{
    instr_vec_each (key, &keys->list)
        free(key->bytes);
    instr_vec_free(&keys->list);
    instr_map_free(&keys->by_hash);
}
