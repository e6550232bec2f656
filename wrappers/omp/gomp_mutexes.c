/* libgomp's critical sections, ordered blocks and locks. */
#include "wrappers/omp/gomp.h"

#include "measurement/api/event.h"
#include "wrappers/omp/locks.h"

/* `key` is that of the block's lock, or 0. */
static gomp_word start_block(const struct gomp_call *call, enum omp_kind kind, uint64_t key)
{
    struct omp_thread *thread = gomp_thread(call->runtime);
    if (!thread)
        return gomp_pass(call);
    struct lock *lock = key ? lock_of(key, INSTR_PARADIGM_OPENMP) : NULL;
    struct omp_frame *rewritten = gomp_rewritten(thread, kind);
    if (rewritten) {
        rewritten->hold.lock = lock;
        return gomp_pass(call);
    }
    omp_enter(thread, gomp_construct(thread, call, kind));
    gomp_word result = gomp_pass(call);
    omp_enter_body(thread, lock, instr_now());
    return result;
}

static gomp_word end_block(const struct gomp_call *call, enum omp_kind kind)
{
    struct omp_thread *thread = gomp_thread_for(call, kind);
    if (thread)
        omp_leave(thread, kind);
    return gomp_pass(call);
}

/* Each copy of libgomp has one lock for all sections that have no name. */
gomp_word gomp_critical_start(struct gomp_call *call)
{
    return start_block(call, OMP_CRITICAL, (uintptr_t)call->runtime);
}

gomp_word gomp_critical_name_start(struct gomp_call *call)
{
    return start_block(call, OMP_CRITICAL, call->arguments[0]);
}

gomp_word gomp_critical_end(struct gomp_call *call)
{
    return end_block(call, OMP_CRITICAL);
}

gomp_word gomp_ordered_start(struct gomp_call *call)
{
    return start_block(call, OMP_ORDERED, 0);
}

gomp_word gomp_ordered_end(struct gomp_call *call)
{
    return end_block(call, OMP_ORDERED);
}

static gomp_word manage(const struct gomp_call *call, enum omp_lock_call what, bool is_nestable)
{
    bool is_recorded = gomp_thread_for(call, OMP_LOCK_FUNCTION);
    instr_token token = is_recorded ? omp_lock_enter(what, is_nestable, instr_now()) : 0;
    gomp_word result = gomp_pass(call);
    if (token)
        instr_leave(token, instr_now());
    return result;
}

static gomp_word test(const struct gomp_call *call, bool is_nestable)
{
    gomp_word result = gomp_pass(call);
    if ((uint32_t)result)
        omp_lock_tested(gomp_thread(call->runtime), is_nestable, (void *)call->arguments[0]);
    return result;
}

#define LOCK_FUNCTIONS(kind, is_nestable)                                   \
    gomp_word gomp_init_##kind(struct gomp_call *call)                      \
    {                                                                       \
        return manage(call, OMP_INIT_LOCK, is_nestable);                    \
    }                                                                       \
    gomp_word gomp_destroy_##kind(struct gomp_call *call)                   \
    {                                                                       \
        return manage(call, OMP_DESTROY_LOCK, is_nestable);                 \
    }                                                                       \
    gomp_word gomp_set_##kind(struct gomp_call *call)                       \
    {                                                                       \
        omp_lock_set(gomp_thread(call->runtime), call->real, is_nestable,   \
                     (void *)call->arguments[0]);                           \
        return 0;                                                           \
    }                                                                       \
    gomp_word gomp_unset_##kind(struct gomp_call *call)                     \
    {                                                                       \
        omp_lock_unset(gomp_thread(call->runtime), call->real, is_nestable, \
                       (void *)call->arguments[0]);                         \
        return 0;                                                           \
    }                                                                       \
    gomp_word gomp_test_##kind(struct gomp_call *call)                      \
    {                                                                       \
        return test(call, is_nestable);                                     \
    }

LOCK_FUNCTIONS(lock, false)
LOCK_FUNCTIONS(nest_lock, true)
