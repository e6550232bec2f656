/* OMPT's callbacks for locks, critical sections, ordered blocks and atomics. */
#include "wrappers/omp/ompt.h"

#include "measurement/api/event.h"
#include "wrappers/omp/locks.h"

static bool is_nestable(ompt_mutex_t kind)
{
    return kind == ompt_mutex_nest_lock || kind == ompt_mutex_test_nest_lock;
}

static bool is_test(ompt_mutex_t kind)
{
    return kind == ompt_mutex_test_lock || kind == ompt_mutex_test_nest_lock;
}

/* OMP_LOCK_FUNCTION for a lock of the API. */
static enum omp_kind construct_kind(ompt_mutex_t kind)
{
    switch (kind) {
    case ompt_mutex_critical:
        return OMP_CRITICAL;
    case ompt_mutex_atomic:
        return OMP_ATOMIC;
    case ompt_mutex_ordered:
        return OMP_ORDERED;
    default:
        return OMP_LOCK_FUNCTION;
    }
}

/* A test that fails has no second callback, so a test is entered only once it has succeeded. */
static void on_acquire(ompt_mutex_t kind, unsigned hint UNUSED, unsigned implementation UNUSED,
                       ompt_wait_id_t lock UNUSED, const void *address)
{
    struct omp_thread *thread = omp_thread();
    if (!thread)
        return;
    if (construct_kind(kind) != OMP_LOCK_FUNCTION)
        omp_enter(thread, ompt_construct(thread, address, construct_kind(kind)));
    else if (is_test(kind))
        thread->lock_visit = 0;
    else
        thread->lock_visit = omp_lock_enter(OMP_SET_LOCK, is_nestable(kind), instr_now());
}

static void leave_lock_function(struct omp_thread *thread, bool nestable, ompt_wait_id_t new_hold)
{
    uint64_t time = instr_now();
    instr_token token = thread->lock_visit;
    if (!token)
        token = omp_lock_enter(OMP_TEST_LOCK, nestable, time);
    if (new_hold)
        omp_lock_acquired(thread, new_hold, time);
    instr_leave(token, time);
}

static void on_acquired(ompt_mutex_t kind, ompt_wait_id_t lock, const void *address UNUSED)
{
    struct omp_thread *thread = kind == ompt_mutex_atomic ? NULL : omp_thread();
    if (!thread)
        return;
    if (kind == ompt_mutex_critical)
        omp_enter_body(thread, lock_of(lock, INSTR_PARADIGM_OPENMP), instr_now());
    else if (kind == ompt_mutex_ordered)
        omp_enter_body(thread, NULL, instr_now());
    else
        leave_lock_function(thread, is_nestable(kind), lock);
}

/* For a call that is reported only once it has happened. `ended_hold` may be 0. */
static void record_lock_function(enum omp_lock_call call, bool nestable, ompt_wait_id_t ended_hold)
{
    struct omp_thread *thread = omp_thread();
    if (!thread)
        return;
    uint64_t time = instr_now();
    instr_token token = omp_lock_enter(call, nestable, time);
    if (ended_hold)
        omp_lock_released(thread, ended_hold, time);
    instr_leave(token, time);
}

static void on_released(ompt_mutex_t kind, ompt_wait_id_t lock, const void *address UNUSED)
{
    if (construct_kind(kind) == OMP_LOCK_FUNCTION) {
        record_lock_function(OMP_UNSET_LOCK, is_nestable(kind), lock);
        return;
    }
    struct omp_thread *thread = omp_thread();
    if (thread)
        omp_leave(thread, construct_kind(kind));
}

/* The holder of a nestable lock sets it again, or unsets it and still holds it. */
static void on_nest_lock(ompt_scope_endpoint_t endpoint, ompt_wait_id_t lock UNUSED,
                         const void *address UNUSED)
{
    if (endpoint != ompt_scope_begin) {
        record_lock_function(OMP_UNSET_LOCK, true, 0);
        return;
    }
    struct omp_thread *thread = omp_thread();
    if (thread)
        leave_lock_function(thread, true, 0);
}

static void on_lock_init(ompt_mutex_t kind, unsigned hint UNUSED, unsigned implementation UNUSED,
                         ompt_wait_id_t lock UNUSED, const void *address UNUSED)
{
    record_lock_function(OMP_INIT_LOCK, is_nestable(kind), 0);
}

static void on_lock_destroy(ompt_mutex_t kind, ompt_wait_id_t lock UNUSED,
                            const void *address UNUSED)
{
    record_lock_function(OMP_DESTROY_LOCK, is_nestable(kind), 0);
}

void ompt_observe_mutexes(ompt_set_callback_t set)
{
    OMPT_REGISTER(set, mutex_acquire, mutex_acquire, on_acquire);
    OMPT_REGISTER(set, mutex_acquired, mutex, on_acquired);
    OMPT_REGISTER(set, mutex_released, mutex, on_released);
    OMPT_REGISTER(set, nest_lock, nest_lock, on_nest_lock);
    OMPT_REGISTER(set, lock_init, mutex_acquire, on_lock_init);
    OMPT_REGISTER(set, lock_destroy, mutex, on_lock_destroy);
}
