/* Code addresses: the modules that hold them, and the call sites that they stand for. */
#pragma once

#include "measurement/thread.h"

uint32_t instr_callsite_define(struct instr_thread *thread, const void *return_address);

/** Returns the call site's id plus 1, or 0 if there is none. The thread is claimed. */
INSTR_INLINE uint32_t instr_callsite_of(struct instr_thread *thread, const void *return_address)
{
    if (!return_address)
        return 0;
    const uint64_t *found = instr_map_find(&thread->places, (uintptr_t)return_address);
    return INSTR_LIKELY(found) ? (uint32_t)*found : instr_callsite_define(thread, return_address);
}
