/* Prints the nanoseconds that one call of a short function takes, once it has been throttled. Like
 * an accessor in real code, it has several arguments and calls a function that might throw. */
#include "common/clock.h"

#include <stdio.h>

enum { WARM_UP = 1000000, CALLS = 20000000, ROUNDS = 15 };

long result;

static __attribute__((no_instrument_function)) long same(long value)
{
    return value;
}

long (*volatile look_up)(long) = same;

__attribute__((noinline)) void add(long a, long b, long c, long d)
{
    result = look_up(a + b * c - d);
}

int main(void)
{
    long step = look_up(1);
    for (long i = 0; i < WARM_UP; i++)
        add(i, i, step, step);
    double best = 1e9;
    for (int round = 0; round < ROUNDS; round++) {
        double start = instr_monotonic_seconds();
        for (long i = 0; i < CALLS; i++)
            add(i, i, step, step);
        double each = (instr_monotonic_seconds() - start) * 1e9 / CALLS;
        best = each < best ? each : best;
    }
    printf("%.3f\n", best);
    return 0;
}
