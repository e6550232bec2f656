#include "common/lock.h"

#include "common/clock.h"

#include <errno.h>
#include <linux/futex.h>
#include <sched.h>
#include <sys/param.h>
#include <sys/syscall.h>
#include <unistd.h>

/* Holders are quick unless they have lost their processor, which only sleeping surely gives back.
 */
enum { SPINS = 200, YIELDS = 20 };

/* Dropping has no fence, so it may overlook a thread that is just falling asleep. That one wakes by
 * itself. */
enum { FIRST_SLEEP_MICROSECONDS = 1000, LONGEST_SLEEP_MICROSECONDS = 500000 };

static struct timespec span_of(uint64_t microseconds)
{
    return (struct timespec){.tv_nsec = (long)microseconds * 1000};
}

void instr_pause_longer(uint64_t *waited)
{
    int saved_errno = errno;
    uint64_t length = MIN(INSTR_PAUSE_MICROSECONDS + *waited / 2, LONGEST_SLEEP_MICROSECONDS);
    struct timespec span = span_of(length);
    syscall(SYS_nanosleep, &span, NULL);
    *waited += length;
    errno = saved_errno;
}

void instr_pause(void)
{
    instr_pause_longer(&(uint64_t){0});
}

static void futex(instr_lock *lock, int operation, struct timespec timeout)
{
    int saved_errno = errno;
    syscall(SYS_futex, &lock->is_taken, operation, 1, &timeout);
    errno = saved_errno;
}

void instr_lock_wake(instr_lock *lock)
{
    futex(lock, FUTEX_WAKE_PRIVATE, span_of(0));
}

static bool try_to_take(instr_lock *lock)
{
    return !atomic_load_explicit(&lock->is_taken, memory_order_relaxed) &&
           !atomic_exchange_explicit(&lock->is_taken, true, memory_order_acquire);
}

bool instr_lock_take_within(instr_lock *lock, uint64_t microseconds)
{
    for (int tries = 0; tries < SPINS + YIELDS; tries++) {
        if (try_to_take(lock))
            return true;
        if (tries >= SPINS)
            sched_yield();
    }

    uint64_t start = instr_monotonic_nanoseconds(), waited = 0;
    bool has_it;
    atomic_fetch_add(&lock->sleepers, 1);
    while (!(has_it = try_to_take(lock)) && waited < microseconds) {
        uint64_t length = MIN(FIRST_SLEEP_MICROSECONDS + 4 * waited, LONGEST_SLEEP_MICROSECONDS);
        futex(lock, FUTEX_WAIT_PRIVATE, span_of(MIN(length, microseconds - waited)));
        waited = (instr_monotonic_nanoseconds() - start) / 1000;
    }
    atomic_fetch_sub(&lock->sleepers, 1);
    return has_it;
}
