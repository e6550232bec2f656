#include "common/lock.h"

#include <errno.h>
#include <sched.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

/* Holders are quick unless they have lost their processor, which only sleeping surely gives back.
 */
enum { SPINS = 200, YIELDS = 50 };

void instr_pause(void)
{
    int saved_errno = errno;
    syscall(SYS_nanosleep, &(struct timespec){.tv_nsec = INSTR_PAUSE_MICROSECONDS * 1000L}, NULL);
    errno = saved_errno;
}

bool instr_lock_take_within(instr_lock *lock, uint64_t microseconds)
{
    for (uint64_t tries = 0; atomic_load_explicit(lock, memory_order_relaxed) ||
                             atomic_exchange_explicit(lock, true, memory_order_acquire);
         tries++) {
        if (tries < SPINS)
            continue;
        if (tries < SPINS + YIELDS)
            sched_yield();
        else if ((tries - SPINS - YIELDS) * INSTR_PAUSE_MICROSECONDS < microseconds)
            instr_pause();
        else
            return false;
    }
    return true;
}
