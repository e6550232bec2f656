/* Prints the nanoseconds that one empty parallel region, barrier or task takes. */
#include <omp.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static void regions(long count)
{
    for (long i = 0; i < count; i++) {
#pragma omp parallel
        __asm__ volatile("");
    }
}

static void barriers(long count)
{
#pragma omp parallel
    for (long i = 0; i < count; i++) {
#pragma omp barrier
    }
}

static void tasks(long count)
{
#pragma omp parallel
    for (long i = 0; i < count; i++) {
#pragma omp task
        __asm__ volatile("");
    }
}

int main(int argc, char **argv)
{
    if (argc != 3)
        return 2;
    long count = strtol(argv[2], NULL, 10);
    regions(100);

    double start = omp_get_wtime();
    if (strcmp(argv[1], "region") == 0)
        regions(count);
    else if (strcmp(argv[1], "barrier") == 0)
        barriers(count);
    else
        tasks(count);
    printf("%.1f\n", (omp_get_wtime() - start) * 1e9 / (double)count);
    return 0;
}
