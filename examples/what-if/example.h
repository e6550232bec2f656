/* What the what-if examples share. Each has a flaw, and runs without it when given the argument
 * "fixed". So the run time that `pattern-analyzer --what-if` predicts can be checked. */
#pragma once

#include <stdbool.h>
#include <string.h>
#include <time.h>

/* Keeps a function visible in a profile, however small the optimiser finds it. */
#define STEP __attribute__((noinline))

static inline bool is_fixed(int argc, char **argv)
{
    return argc > 1 && strcmp(argv[1], "fixed") == 0;
}

/* Stands for computation. It sleeps, so that it takes the same time on a busy machine. */
__attribute__((always_inline)) static inline void busy(int milliseconds)
{
    struct timespec left = {milliseconds / 1000, milliseconds % 1000 * 1000000L};
    while (nanosleep(&left, &left) != 0)
        continue;
}
