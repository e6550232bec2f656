/* Whose calls of the thread functions are recorded. */
#pragma once

#include <pthread.h>
#include <stdatomic.h>
#include <stdbool.h>

#define CALLER __builtin_return_address(0)

/** Whether to record a call that returns to `caller`: one from the program, from a library that
 *  was built with our compilers, or from the C++ library. The threads and locks of MPI, OpenMP
 *  and other libraries are their own affair, and idle most of the time. Preserves errno. */
bool is_recorded(const void *caller);

#define PTHREAD_REGION(name, role) \
    INSTR_REGION_INIT(name, role, INSTR_PARADIGM_PTHREAD, 0, "PTHREAD", 0, 0)
