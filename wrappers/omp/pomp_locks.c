/* What rewritten code calls in place of the OpenMP lock functions. */
#include "wrappers/omp/pomp.h"

#include "wrappers/omp/locks.h"
#include "wrappers/omp/runtime.h"

static int test(enum omp_function function, bool is_nestable, void *lock)
{
    int result = ((int (*)(void *))omp_runtime_function(function))(lock);
    if (result)
        omp_lock_tested(pomp_thread(), is_nestable, lock);
    return result;
}

/* clang-format off */
#define LOCK_FUNCTIONS(linkage, prefix, kind, suffix, is_nestable) \
    linkage void prefix##Set_##kind(void *lock) \
    { \
        omp_lock_set(pomp_thread(), omp_runtime_function(FUNCTION_omp_set_##kind##suffix), \
                     is_nestable, lock); \
    } \
    linkage void prefix##Unset_##kind(void *lock) \
    { \
        omp_lock_unset(pomp_thread(), omp_runtime_function(FUNCTION_omp_unset_##kind##suffix), \
                       is_nestable, lock); \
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
