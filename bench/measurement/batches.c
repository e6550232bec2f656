/* Prints the nanoseconds of a call that is plain, reads the clock twice, or is probed.
 * The kinds take turns in short batches. Each figure is a median, so it leaves out the few batches
 * in which a chunk is written or another process runs. Build with instr-cc --instr-functions=all.
 */
#include "measurement/api/clock.h"

#include <stdio.h>
#include <stdlib.h>

enum { BATCHES = 1001, CALLS = 4000 };

#define UNPROBED __attribute__((noinline, no_instrument_function))

static volatile uint64_t ticks;

static UNPROBED void plain(void)
{
    ticks = 0;
}

static __attribute__((noinline)) void probed(void)
{
    ticks = 1;
}

static UNPROBED void clocks(void)
{
    ticks = instr_clock_read_counter();
    ticks = instr_clock_read_counter();
}

static UNPROBED int compare(const void *a, const void *b)
{
    return (*(const uint64_t *)a > *(const uint64_t *)b) -
           (*(const uint64_t *)a < *(const uint64_t *)b);
}

int main(void)
{
    static void (*const volatile kinds[])(void) = {plain, clocks, probed};
    enum { KINDS = sizeof kinds / sizeof kinds[0] };
    static uint64_t lengths[KINDS][BATCHES];
    for (int batch = 0; batch < BATCHES; batch++) {
        for (int kind = 0; kind < KINDS; kind++) {
            void (*call)(void) = kinds[kind];
            uint64_t began = instr_now();
            for (int i = 0; i < CALLS; i++)
                call();
            lengths[kind][batch] = instr_now() - began;
        }
    }
    for (int kind = 0; kind < KINDS; kind++) {
        qsort(lengths[kind], BATCHES, sizeof lengths[kind][0], compare);
        uint64_t median = lengths[kind][BATCHES / 2];
        printf("%.3f ", (double)median / instr_ticks_per_second() * 1e9 / CALLS);
    }
    putchar('\n');
    return 0;
}
