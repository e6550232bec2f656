#include "wrappers/omp/locks.h"

#include "measurement/api/event.h"

#include <string.h>

#define REGION(name) \
    INSTR_REGION_INIT(name, INSTR_ROLE_WRAPPER, INSTR_PARADIGM_OPENMP, 0, "OMP", 0, 0)
#define REGIONS(verb) {REGION("omp_" verb "_lock"), REGION("omp_" verb "_nest_lock")}

static struct instr_region regions[OMP_LOCK_CALL_COUNT][2] = {
    [OMP_INIT_LOCK] = REGIONS("init"), [OMP_DESTROY_LOCK] = REGIONS("destroy"),
    [OMP_SET_LOCK] = REGIONS("set"),   [OMP_UNSET_LOCK] = REGIONS("unset"),
    [OMP_TEST_LOCK] = REGIONS("test"),
};

instr_token omp_lock_enter(enum omp_lock_call call, bool is_nestable, uint64_t time)
{
    return instr_enter(&regions[call][is_nestable], time, NULL);
}

static void forget_hold(struct omp_thread *thread, size_t at)
{
    thread->held_count--;
    memmove(&thread->held[at], &thread->held[at + 1],
            (thread->held_count - at) * sizeof *thread->held);
}

void omp_lock_acquired(struct omp_thread *thread, uint64_t key, uint64_t time)
{
    struct lock *lock = lock_of(key, INSTR_PARADIGM_OPENMP);
    if (!lock)
        return;
    if (thread->held_count == OMP_HELD_LOCKS)
        forget_hold(thread, 0);
    thread->held[thread->held_count++] = (struct omp_hold){lock, lock_record_acquire(lock, time)};
}

void omp_lock_released(struct omp_thread *thread, uint64_t key, uint64_t time)
{
    for (size_t at = thread->held_count; at-- > 0;) {
        struct omp_hold hold = thread->held[at];
        if (hold.lock->entry.key == key) {
            lock_record_release(hold.lock, hold.order, time);
            forget_hold(thread, at);
            return;
        }
    }

    /* An untied task brought it from another thread, or the thread holds very many. */
    const struct lock *lock = lock_find(key);
    if (lock)
        lock_record_release(lock, atomic_load_explicit(&lock->order, memory_order_relaxed), time);
}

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

void omp_lock_set(struct omp_thread *thread, omp_any_function *real, bool is_nestable, void *lock)
{
    instr_token token = thread ? omp_lock_enter(OMP_SET_LOCK, is_nestable, instr_now()) : 0;
    ((void (*)(void *))real)(lock);
    if (thread)
        leave_holding(thread, token, lock, is_nestable);
}

void omp_lock_unset(struct omp_thread *thread, omp_any_function *real, bool is_nestable, void *lock)
{
    if (thread) {
        uint64_t time = instr_now();
        instr_token token = omp_lock_enter(OMP_UNSET_LOCK, is_nestable, time);
        if (!is_nestable || change_depth(lock, -1) == 1)
            omp_lock_released(thread, (uintptr_t)lock, time);
        instr_leave(token, time);
    }
    ((void (*)(void *))real)(lock);
}

void omp_lock_tested(struct omp_thread *thread, bool is_nestable, void *lock)
{
    if (thread)
        leave_holding(thread, omp_lock_enter(OMP_TEST_LOCK, is_nestable, instr_now()), lock,
                      is_nestable);
}
