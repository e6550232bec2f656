/* The measurement's clock. */
#pragma once

#include "common/clock.h"
#include "measurement/api/api.h"

#include <stdbool.h>
#include <stdint.h>

/** Whether ticks come from the cycle counter. Set once, before the first tick is handed out. */
extern INSTR_EXPORT bool instr_clock_is_counter;

/** Reads the clock where there is no counter, or where that is not yet known. */
INSTR_EXPORT uint64_t instr_clock_read_slowly(void);

/** The time in ticks. All threads and processes of a host share it. Safe anywhere. */
static inline uint64_t instr_now(void)
{
    if (__builtin_expect(__atomic_load_n(&instr_clock_is_counter, __ATOMIC_RELAXED), 1))
        return instr_clock_read_counter();
    return instr_clock_read_slowly();
}

/** An estimate that improves as the process ages: within 1% from the first call. */
INSTR_EXPORT uint64_t instr_ticks_per_second(void);

/** Equal in processes whose ticks can be compared without an offset. */
INSTR_EXPORT uint64_t instr_clock_identity(void);
