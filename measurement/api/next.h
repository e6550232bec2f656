/* The C library's own versions of the functions that we wrap. */
#pragma once

#include "common/next_symbol.h"

#include <stdatomic.h>

/** Declares next_NAME(), which returns the function that `name` would be without us. Finding it
 *  takes no lock and no heap, and is done by the end of loading at the latest. */
#define INSTR_NEXT(name)                                                              \
    static __typeof__(name) *next_##name(void)                                        \
    {                                                                                 \
        static void *_Atomic next;                                                    \
        if (!atomic_load_explicit(&next, memory_order_relaxed))                       \
            atomic_store(&next, instr_next_symbol(#name));                            \
        return (__typeof__(name) *)atomic_load_explicit(&next, memory_order_relaxed); \
    }                                                                                 \
    __attribute__((constructor)) static void find_##name(void)                        \
    {                                                                                 \
        next_##name();                                                                \
    }
