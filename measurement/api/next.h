/* The C library's own versions of the functions that libinstr.so wraps. */
#pragma once

#include <dlfcn.h>
#include <stdatomic.h>

/** Declares next_NAME(), which returns the function that `name` would be without us. It is looked
 *  up at load time, since dlsym is not safe in a signal handler or after fork. */
#define INSTR_NEXT(name)                                       \
    static __typeof__(name) *next_##name(void)                 \
    {                                                          \
        static void *_Atomic next;                             \
        if (!atomic_load(&next))                               \
            atomic_store(&next, instr_next_symbol(#name));     \
        return (__typeof__(name) *)atomic_load(&next);         \
    }                                                          \
    __attribute__((constructor)) static void find_##name(void) \
    {                                                          \
        next_##name();                                         \
    }

/* If the C library was loaded ahead of us, it is not next but first. */
static inline void *instr_next_symbol(const char *name)
{
    void *symbol = dlsym(RTLD_NEXT, name);
    return symbol ? symbol : dlsym(RTLD_DEFAULT, name);
}
