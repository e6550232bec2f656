/* What the example programs share. Each plants one wait of a known length. */
#ifndef EXAMPLE_H
#define EXAMPLE_H

#include <omp.h>
#include <time.h>

/* The usual planted wait, in milliseconds. */
enum { DELAY = 300 };

/* Stands for computation. It sleeps, so that it takes the same time on a busy machine. */
__attribute__((noinline)) static void work(int milliseconds)
{
    struct timespec left = {milliseconds / 1000, milliseconds % 1000 * 1000000L};
    while (nanosleep(&left, &left) != 0)
        continue;
}

#endif
