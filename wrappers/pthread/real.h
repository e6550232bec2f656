/* The C library's thread functions, and which calls of ours to record. */
#pragma once

#include <pthread.h>
#include <stdatomic.h>
#include <stdbool.h>

/** The function of that name that the program would have called without us. */
#define REAL(name)                                                            \
    __extension__({                                                           \
        static void *_Atomic cached;                                          \
        void *function = atomic_load_explicit(&cached, memory_order_relaxed); \
        (__typeof__(&name))(function ? function : find_real(#name, &cached)); \
    })

void *find_real(const char *name, void *_Atomic *cache);

#define CALLER __builtin_return_address(0)

/** Whether to record a call that returns to `caller`: one from the program, from a library that
 *  was built with our compilers, or from the C++ library. The threads and locks of MPI, OpenMP
 *  and other libraries are their own affair, and idle most of the time. Preserves errno. */
bool is_recorded(const void *caller);

#define PTHREAD_REGION(name, role) \
    INSTR_REGION_INIT(name, role, INSTR_PARADIGM_PTHREAD, 0, "PTHREAD", 0, 0)
