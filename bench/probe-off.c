/* Prints the nanoseconds that one call of a tiny function takes, once it has been throttled. */
#include <stdio.h>
#include <time.h>

enum { WARM_UP = 1000000, CALLS = 20000000, ROUNDS = 15 };

long total;

__attribute__((noinline)) void add(long value)
{
    total += value;
    __asm__ volatile("" ::: "memory");
}

static double now(void)
{
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return (double)time.tv_sec * 1e9 + (double)time.tv_nsec;
}

int main(void)
{
    for (long i = 0; i < WARM_UP; i++)
        add(i);
    double best = 1e9;
    for (int round = 0; round < ROUNDS; round++) {
        double start = now();
        for (long i = 0; i < CALLS; i++)
            add(i);
        double each = (now() - start) / CALLS;
        best = each < best ? each : best;
    }
    printf("%.3f\n", best);
    return 0;
}
