/* The lock for code inside the user's program. It is no pthread mutex, since an adapter records
 * those. Nothing here changes errno, allocates, or is a point of cancellation. */
#pragma once

#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>

/** Zero is unlocked. */
typedef atomic_bool instr_lock;

/** Spins, then sleeps between tries. Gives up after about `microseconds`. */
bool instr_lock_take_within(instr_lock *lock, uint64_t microseconds);

static inline void instr_lock_take(instr_lock *lock)
{
    if (atomic_exchange_explicit(lock, true, memory_order_acquire))
        instr_lock_take_within(lock, UINT64_MAX);
}

static inline void instr_lock_drop(instr_lock *lock)
{
    atomic_store_explicit(lock, false, memory_order_release);
}

enum { INSTR_PAUSE_MICROSECONDS = 100 };

/** Lets other threads run for about that long. */
void instr_pause(void);
