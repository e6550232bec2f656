/* Mutexes, condition variables and barriers.
 *
 * Programs take free mutexes by the hundred million, so a mutex is recorded only while a thread
 * waits for it. Its holder then writes its acquisition late, together with the release. */
#include "measurement/api/event.h"
#include "measurement/api/next.h"
#include "wrappers/pthread/callers.h"
#include "wrappers/support/lock.h"

#include <errno.h>

#define WRAPPER(name) \
    INSTR_NEXT(name)  \
    static struct instr_region name##_region = PTHREAD_REGION(#name, INSTR_ROLE_WRAPPER)
WRAPPER(pthread_mutex_lock);
WRAPPER(pthread_mutex_unlock);
WRAPPER(pthread_cond_wait);
WRAPPER(pthread_cond_timedwait);
WRAPPER(pthread_barrier_wait);

/* Waiters and recorded holders of all mutexes. While there is none, an unlock looks nothing up. */
static _Atomic uint32_t watchers;

struct wait {
    struct lock *lock;
    instr_token token;
};

static void release(struct lock *lock, uint64_t time)
{
    uint32_t order = atomic_load_explicit(&lock->order, memory_order_relaxed);
    if (atomic_exchange(&lock->depth, 0))
        atomic_fetch_sub(&watchers, 1);
    else
        order = lock_record_acquire(lock, time);
    lock_record_release(lock, order, time);
}

static struct wait begin_wait(struct instr_region *region, const pthread_mutex_t *mutex,
                              const void *caller)
{
    struct wait wait = {lock_of((uintptr_t)mutex, INSTR_PARADIGM_PTHREAD), 0};
    if (wait.lock) {
        atomic_fetch_add(&wait.lock->waiters, 1);
        atomic_fetch_add(&watchers, 1);
    }
    wait.token = instr_enter(region, instr_now(), caller);
    return wait;
}

static void end_wait(const struct wait *wait, bool holds)
{
    uint64_t time = instr_now();
    if (wait->lock) {
        atomic_fetch_sub(&wait->lock->waiters, 1);
        if (holds)
            lock_record_acquire(wait->lock, time);
        /* A new holder goes on watching until its release. */
        if (!holds || atomic_exchange(&wait->lock->depth, 1))
            atomic_fetch_sub(&watchers, 1);
    }
    instr_leave(wait->token, time);
}

/* NOLINTBEGIN(readability-inconsistent-declaration-parameter-name): glibc's are reserved */

INSTR_EXPORT int pthread_mutex_lock(pthread_mutex_t *mutex)
{
    if (!is_recorded(CALLER))
        return next_pthread_mutex_lock()(mutex);
    int rc = pthread_mutex_trylock(mutex);
    if (rc != EBUSY)
        return rc;

    struct wait wait = begin_wait(&pthread_mutex_lock_region, mutex, CALLER);
    rc = next_pthread_mutex_lock()(mutex);
    end_wait(&wait, rc == 0 || rc == EOWNERDEAD);
    return rc;
}

INSTR_EXPORT int pthread_mutex_unlock(pthread_mutex_t *mutex)
{
    struct lock *lock =
        atomic_load_explicit(&watchers, memory_order_relaxed) ? lock_find((uintptr_t)mutex) : NULL;
    if (lock && (atomic_load(&lock->waiters) || atomic_load(&lock->depth)) && is_recorded(CALLER)) {
        uint64_t time = instr_now();
        instr_token token = instr_enter(&pthread_mutex_unlock_region, time, NULL);
        release(lock, time);
        instr_leave(token, time);
    }
    return next_pthread_mutex_unlock()(mutex);
}

/* A wait on a condition holds its mutex again in the end, even when it is cancelled. */
static void end_condition_wait(void *wait)
{
    end_wait(wait, true);
}

#define RETURN_AFTER_CONDITION_WAIT(region, mutex, call)     \
    if (!is_recorded(CALLER))                                \
        return call;                                         \
    struct wait wait = begin_wait(&(region), mutex, CALLER); \
    if (wait.lock)                                           \
        release(wait.lock, 0);                               \
    int rc;                                                  \
    pthread_cleanup_push(end_condition_wait, &wait);         \
    rc = call;                                               \
    pthread_cleanup_pop(1);                                  \
    return rc

INSTR_EXPORT int pthread_cond_wait(pthread_cond_t *condition, pthread_mutex_t *mutex)
{
    RETURN_AFTER_CONDITION_WAIT(pthread_cond_wait_region, mutex,
                                next_pthread_cond_wait()(condition, mutex));
}

INSTR_EXPORT int pthread_cond_timedwait(pthread_cond_t *condition, pthread_mutex_t *mutex,
                                        const struct timespec *limit)
{
    RETURN_AFTER_CONDITION_WAIT(pthread_cond_timedwait_region, mutex,
                                next_pthread_cond_timedwait()(condition, mutex, limit));
}

#if !__GLIBC_PREREQ(2, 30)
/* For programs of a newer system. These versions bind to what they ask for, but no linker or dlsym
 * finds them, so that nothing takes this system for one that has the function. */
int pthread_cond_clockwait(pthread_cond_t *condition, pthread_mutex_t *mutex, clockid_t clock,
                           const struct timespec *limit);
INSTR_EXPORT __typeof__(pthread_cond_clockwait) clockwait_2_30,
    clockwait_2_34 __attribute__((alias("clockwait_2_30")));
__asm__(".symver clockwait_2_30, pthread_cond_clockwait@GLIBC_2.30\n"
        ".symver clockwait_2_34, pthread_cond_clockwait@GLIBC_2.34");
#define CLOCKWAIT clockwait_2_30
#else
#define CLOCKWAIT pthread_cond_clockwait
#endif

INSTR_NEXT(pthread_cond_clockwait)

/* What std::condition_variable::wait_for calls. */
INSTR_EXPORT int CLOCKWAIT(pthread_cond_t *condition, pthread_mutex_t *mutex, clockid_t clock,
                           const struct timespec *limit)
{
    RETURN_AFTER_CONDITION_WAIT(pthread_cond_timedwait_region, mutex,
                                next_pthread_cond_clockwait()(condition, mutex, clock, limit));
}

INSTR_EXPORT int pthread_barrier_wait(pthread_barrier_t *barrier)
{
    instr_token token =
        is_recorded(CALLER) ? instr_enter(&pthread_barrier_wait_region, instr_now(), CALLER) : 0;
    int rc = next_pthread_barrier_wait()(barrier);
    if (token)
        instr_leave(token, instr_now());
    return rc;
}

/* NOLINTEND(readability-inconsistent-declaration-parameter-name) */
