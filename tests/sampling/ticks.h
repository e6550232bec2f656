#pragma once

#include "spin.h"

/* The processor time for well over the ten samples that give a function its name. Timers fire only
 * at the kernel's ticks. */
static inline double seconds_to_be_named(void)
{
    struct timespec tick;
    clock_getres(CLOCK_MONOTONIC_COARSE, &tick);
    return 25e-9 * (double)(tick.tv_nsec > 4000000 ? tick.tv_nsec : 4000000);
}
