/* The two clocks: the processor's cycle counter, which is cheap to read, and the system's monotonic
 * clock, which gives it its rate and serves for timeouts. All is safe in a signal handler. */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <time.h>

/** Since an arbitrary start that all processes of a host share. Async-signal-safe. */
static inline uint64_t instr_monotonic_nanoseconds(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (uint64_t)now.tv_sec * 1000000000u + (uint64_t)now.tv_nsec;
}

/** The processor time of the calling thread. */
static inline uint64_t instr_thread_nanoseconds(void)
{
    struct timespec now = {0};
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
    return (uint64_t)now.tv_sec * 1000000000u + (uint64_t)now.tv_nsec;
}

static inline double instr_monotonic_seconds(void)
{
    return (double)instr_monotonic_nanoseconds() * 1e-9;
}

static inline uint64_t instr_clock_read_counter(void)
{
#if defined(__x86_64__)
    return __builtin_ia32_rdtsc();
#elif defined(__aarch64__)
    uint64_t ticks;
    __asm__ volatile("mrs %0, cntvct_el0" : "=r"(ticks));
    return ticks;
#else
    return 0;
#endif
}

/** Whether there is a counter that runs steadily, and in step between cores. */
bool instr_counter_is_safe(void);

/** The counter, or else nanoseconds. */
static inline uint64_t instr_ticks_of(bool uses_counter)
{
    return __builtin_expect(uses_counter, 1) ? instr_clock_read_counter()
                                             : instr_monotonic_nanoseconds();
}

/** Returns such ticks, and stores the monotonic time of the same moment. */
uint64_t instr_read_both_clocks(bool uses_counter, uint64_t *nanoseconds);
