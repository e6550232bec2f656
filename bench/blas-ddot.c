/* blas-ddot calls|varied|clock COUNT: tiny dot products, equal or each unlike the one before, or
 * pairs of clock reads. Prints the nanoseconds that each took. */
#include "common/clock.h"
#include "measurement/api/clock.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

double ddot_(const int *n, const double *x, const int *incx, const double *y, const int *incy);

int main(int argc, char **argv)
{
    if (argc != 3)
        return 2;
    long count = strtol(argv[2], NULL, 10);
    const double x[] = {1, 2, 3, 4, 0};
    const int lengths[] = {4, strcmp(argv[1], "varied") == 0 ? 5 : 4}, step = 1;
    uint64_t start = instr_monotonic_nanoseconds();
    if (strcmp(argv[1], "clock") == 0) {
        for (long i = 0; i < count; i++) {
            uint64_t before = instr_clock_read_counter();
            __asm__ volatile("" : : "r"(instr_clock_read_counter() - before));
        }
    } else {
        for (long i = 0; i < count; i++)
            if (ddot_(&lengths[i % 2], x, &step, x, &step) != 30)
                return 1;
    }
    printf("%g\n", (double)(instr_monotonic_nanoseconds() - start) / (double)count);
    return 0;
}
