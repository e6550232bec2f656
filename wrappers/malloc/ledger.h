/* The blocks that are allocated, and what each call path holds. Thread-safe; errno is preserved. */
#pragma once

#include <stdatomic.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

extern atomic_bool ledger_is_open;

static inline bool ledger_counts(void)
{
    return __builtin_expect(atomic_load_explicit(&ledger_is_open, memory_order_relaxed), 0);
}

/** Starts counting. The peak and what is unfreed are recorded at exit. */
void ledger_open(void);

/** Counts an allocation on the present call path. `caller` is a return address. Ignores NULL, and
 *  what the measurement allocates for itself. */
void ledger_add(const void *block, size_t size, const void *caller);

/** Must precede the real free, after which another thread may get the same address. Returns a
 *  receipt, which is 0 for an unknown block. */
uint64_t ledger_remove(const void *block);

/** Takes a removal back, when realloc has failed. */
void ledger_restore(const void *block, uint64_t receipt);
