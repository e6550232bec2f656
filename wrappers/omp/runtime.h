/* The functions of the program's OpenMP runtime, which this library does not link. */
#pragma once

#define OMP_RUNTIME_LOCK_FUNCTIONS(X, suffix) \
    X(omp_set_lock##suffix)                   \
    X(omp_unset_lock##suffix)                 \
    X(omp_test_lock##suffix)                  \
    X(omp_set_nest_lock##suffix)              \
    X(omp_unset_nest_lock##suffix)            \
    X(omp_test_nest_lock##suffix)

#define OMP_RUNTIME_FUNCTIONS(X)    \
    X(omp_get_thread_num)           \
    X(omp_get_num_threads)          \
    X(omp_get_max_threads)          \
    OMP_RUNTIME_LOCK_FUNCTIONS(X, ) \
    OMP_RUNTIME_LOCK_FUNCTIONS(X, _)

enum omp_function {
#define X(name) FUNCTION_##name,
    OMP_RUNTIME_FUNCTIONS(X)
#undef X
        OMP_FUNCTION_COUNT
};

typedef void omp_any_function(void);

/** Returns the function, for the caller to cast. Code that calls it without a runtime could not
 *  have been linked, so there is no failure. Preserves errno. */
omp_any_function *omp_runtime_function(enum omp_function function);
