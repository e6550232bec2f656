/* What rewritten code calls in place of the OpenMP lock functions. */
#include "wrappers/omp/pomp.h"

#include "measurement/api/event.h"
#include "wrappers/omp/locks.h"
#include "wrappers/omp/runtime.h"

/* Counts the holder's sets and unsets of a nestable lock. Returns the count before. */
static uint32_t change_depth(void *address, int change)
{
    struct lock *lock = lock_of((uintptr_t)address, INSTR_PARADIGM_OPENMP);
    uint32_t depth = lock ? atomic_load_explicit(&lock->depth, memory_order_relaxed) : 0;
    if (lock && (depth > 0 || change > 0))
        atomic_store_explicit(&lock->depth, depth + change, memory_order_relaxed);
    return depth;
}

static void leave_holding(struct omp_thread *thread, instr_token token, void *lock,
                          bool is_nestable)
{
    uint64_t time = instr_now();
    if (!is_nestable || change_depth(lock, 1) == 0)
        omp_lock_acquired(thread, (uintptr_t)lock, time);
    instr_leave(token, time);
}

static void set(enum omp_function function, bool is_nestable, void *lock)
{
    struct omp_thread *thread = pomp_thread();
    instr_token token = thread ? omp_lock_enter(OMP_SET_LOCK, is_nestable, instr_now()) : 0;
    ((void (*)(void *))omp_runtime_function(function))(lock);
    if (thread)
        leave_holding(thread, token, lock, is_nestable);
}

static void unset(enum omp_function function, bool is_nestable, void *lock)
{
    struct omp_thread *thread = pomp_thread();
    if (thread) {
        uint64_t time = instr_now();
        instr_token token = omp_lock_enter(OMP_UNSET_LOCK, is_nestable, time);
        if (!is_nestable || change_depth(lock, -1) == 1)
            omp_lock_released(thread, (uintptr_t)lock, time);
        instr_leave(token, time);
    }
    ((void (*)(void *))omp_runtime_function(function))(lock);
}

/* A failure records nothing, since programs spin on it. */
static int test(enum omp_function function, bool is_nestable, void *lock)
{
    int result = ((int (*)(void *))omp_runtime_function(function))(lock);
    struct omp_thread *thread = result ? pomp_thread() : NULL;
    if (thread)
        leave_holding(thread, omp_lock_enter(OMP_TEST_LOCK, is_nestable, instr_now()), lock,
                      is_nestable);
    return result;
}

/* clang-format off */
#define LOCK_FUNCTIONS(linkage, prefix, kind, suffix, is_nestable) \
    linkage void prefix##Set_##kind(void *lock) \
    { \
        set(FUNCTION_omp_set_##kind##suffix, is_nestable, lock); \
    } \
    linkage void prefix##Unset_##kind(void *lock) \
    { \
        unset(FUNCTION_omp_unset_##kind##suffix, is_nestable, lock); \
    } \
    linkage int prefix##Test_##kind(void *lock) \
    { \
        return test(FUNCTION_omp_test_##kind##suffix, is_nestable, lock); \
    }

LOCK_FUNCTIONS(, POMP_, lock, , false)
LOCK_FUNCTIONS(, POMP_, nest_lock, , true)
LOCK_FUNCTIONS(static, fortran_, lock, _, false)
LOCK_FUNCTIONS(static, fortran_, nest_lock, _, true)
/* clang-format on */

FORTRAN_NAMES(pomp_set_lock, fortran_Set_lock);
FORTRAN_NAMES(pomp_unset_lock, fortran_Unset_lock);
FORTRAN_NAMES(pomp_test_lock, fortran_Test_lock);
FORTRAN_NAMES(pomp_set_nest_lock, fortran_Set_nest_lock);
FORTRAN_NAMES(pomp_unset_nest_lock, fortran_Unset_nest_lock);
FORTRAN_NAMES(pomp_test_nest_lock, fortran_Test_nest_lock);
