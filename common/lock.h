/* The lock for code inside the user's program. It is no pthread mutex, since an adapter records
 * those. Nothing here changes errno, allocates, or is a point of cancellation. */
#pragma once

#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>

/** Zeros are unlocked. It works within one process. */
typedef struct {
    atomic_uint is_taken, sleepers;
} instr_lock;

/** Spins, then sleeps until it is woken. Gives up after about `microseconds`. */
bool instr_lock_take_within(instr_lock *lock, uint64_t microseconds);

static inline void instr_lock_take(instr_lock *lock)
{
    if (atomic_exchange_explicit(&lock->is_taken, true, memory_order_acquire))
        instr_lock_take_within(lock, UINT64_MAX);
}

void instr_lock_wake(instr_lock *lock);

static inline void instr_lock_drop(instr_lock *lock)
{
    atomic_store_explicit(&lock->is_taken, false, memory_order_release);
    atomic_signal_fence(memory_order_seq_cst);
    if (atomic_load_explicit(&lock->sleepers, memory_order_relaxed))
        instr_lock_wake(lock);
}

enum { INSTR_PAUSE_MICROSECONDS = 100 };

/** Lets other threads run for about that long. */
void instr_pause(void);

/** The same for a wait that thousands of threads may be in, whose polling would take the processors
 *  from the one that they wait for. The pause grows with the microseconds `waited`, and is added to
 *  them. */
void instr_pause_longer(uint64_t *waited);
