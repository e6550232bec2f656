/* The system's monotonic clock, for timeouts and for timing our own work. */
#pragma once

#include <stdint.h>
#include <time.h>

/** Since an arbitrary start that all processes of a host share. Async-signal-safe. */
static inline uint64_t instr_monotonic_nanoseconds(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (uint64_t)now.tv_sec * 1000000000u + (uint64_t)now.tv_nsec;
}

static inline double instr_monotonic_seconds(void)
{
    return (double)instr_monotonic_nanoseconds() * 1e-9;
}
