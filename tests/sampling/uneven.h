#pragma once

#include <time.h>

static inline __attribute__((always_inline)) double wall_seconds(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + 1e-9 * (double)now.tv_nsec;
}

/* By the wall clock, so that a busy machine makes no other work uneven. */
#define WORK(seconds)                                                        \
    for (double until = wall_seconds() + (seconds); wall_seconds() < until;) \
        for (volatile int turn = 0; turn < 20000; turn++) {                  \
        }

void uneven_enter(double seconds);
