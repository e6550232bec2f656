/* Code addresses: the modules that hold them, and the call sites that they stand for. */
#pragma once

#include "measurement/api/define.h"
#include "measurement/record/thread.h"
#include "trace/format/records.h"

struct instr_callsite {
    uint32_t id;
    uint32_t size;     /* of what `bytes` holds */
    uint8_t bytes[16]; /* the attribute list that names it, ready to be stored after a time */
};

const struct instr_callsite *instr_callsite_define(struct instr_thread *thread,
                                                   const void *return_address);

/** The entry for `key` in the thread's cache of addresses, or NULL. */
INSTR_INLINE const uint64_t *instr_place_find(const struct instr_thread *thread, uint64_t key)
{
    return INSTR_LIKELY(thread->unloads == instr_unload_count())
               ? instr_map_find(&thread->places, key)
               : NULL;
}

/** Returns NULL if there is none. The thread is claimed. */
INSTR_INLINE const struct instr_callsite *instr_callsite_of(struct instr_thread *thread,
                                                            const void *return_address)
{
    if (!return_address)
        return NULL;
    const uint64_t *found = instr_place_find(thread, (uintptr_t)return_address);
    return INSTR_LIKELY(found) ? (const struct instr_callsite *)(uintptr_t)*found
                               : instr_callsite_define(thread, return_address);
}

static inline struct instr_attribute instr_callsite_attribute(uint32_t id)
{
    return (struct instr_attribute){INSTR_ATTRIBUTE_CALLSITE, INSTR_TYPE_CALLSITE, id};
}
