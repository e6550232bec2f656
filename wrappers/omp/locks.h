/* The lock functions of the OpenMP API. Only a lock's outermost hold gets lock records. */
#pragma once

#include "wrappers/omp/runtime.h"
#include "wrappers/omp/stack.h"

enum omp_lock_call {
    OMP_INIT_LOCK,
    OMP_DESTROY_LOCK,
    OMP_SET_LOCK,
    OMP_UNSET_LOCK,
    OMP_TEST_LOCK,
    OMP_LOCK_CALL_COUNT
};

/** Enters the region of the function. */
instr_token omp_lock_enter(enum omp_lock_call call, bool is_nestable, uint64_t time);

void omp_lock_acquired(struct omp_thread *thread, uint64_t key, uint64_t time);

/** May come after the real release, when another thread holds the lock already. */
void omp_lock_released(struct omp_thread *thread, uint64_t key, uint64_t time);

/* For those who stand between the program and the `real` function. `thread` may be NULL. */
void omp_lock_set(struct omp_thread *thread, omp_any_function *real, bool is_nestable, void *lock);
void omp_lock_unset(struct omp_thread *thread, omp_any_function *real, bool is_nestable,
                    void *lock);

/** Follows a test that succeeded. A failure records nothing, since programs spin on it. */
void omp_lock_tested(struct omp_thread *thread, bool is_nestable, void *lock);
