/* Uses up processor time on the line where it stands, however busy the machine is. */
#pragma once

#include <time.h>

static inline __attribute__((always_inline)) double thread_seconds(void)
{
    struct timespec now;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
    return (double)now.tv_sec + 1e-9 * (double)now.tv_nsec;
}

#define SPIN(seconds)                                                            \
    for (double until = thread_seconds() + (seconds); thread_seconds() < until;) \
        for (volatile int turn = 0; turn < 300000; turn++) {                     \
        }
