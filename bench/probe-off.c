/* Prints the nanoseconds that one call of a tiny function takes, once it has been throttled. */
#include "common/clock.h"

#include <stdio.h>

enum { WARM_UP = 1000000, CALLS = 20000000, ROUNDS = 15 };

long total;

__attribute__((noinline)) void add(long value)
{
    total += value;
    __asm__ volatile("" ::: "memory");
}

int main(void)
{
    for (long i = 0; i < WARM_UP; i++)
        add(i);
    double best = 1e9;
    for (int round = 0; round < ROUNDS; round++) {
        double start = instr_monotonic_seconds();
        for (long i = 0; i < CALLS; i++)
            add(i);
        double each = (instr_monotonic_seconds() - start) * 1e9 / CALLS;
        best = each < best ? each : best;
    }
    printf("%.3f\n", best);
    return 0;
}
