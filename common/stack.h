/* Where the calling thread's stack lies. */
#pragma once

#include <pthread.h>
#include <stdint.h>

struct instr_stack_bounds {
    uintptr_t begin, end;
};

/** Both are 0 if the C library cannot tell. It may use the heap. */
static inline struct instr_stack_bounds instr_find_own_stack(void)
{
    pthread_attr_t attributes;
    void *begin = NULL;
    size_t size = 0;
    if (pthread_getattr_np(pthread_self(), &attributes) == 0) {
        pthread_attr_getstack(&attributes, &begin, &size);
        pthread_attr_destroy(&attributes);
    }
    return (struct instr_stack_bounds){(uintptr_t)begin, (uintptr_t)begin + size};
}
