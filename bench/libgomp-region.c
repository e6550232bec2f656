/* Under `instr run`, prints the nanoseconds that an empty region of libgomp takes unobserved, and
 * those that observing adds. Short batches of the two take turns, so a busy machine affects both
 * alike. A function that dlsym has found is not observed. */
#include <dlfcn.h>
#include <omp.h>
#include <stdio.h>
#include <stdlib.h>

enum { BATCH = 40, MOST_BATCHES = 20000, SECONDS = 3 };

typedef void parallel(void (*body)(void *), void *data, unsigned threads, unsigned flags);
parallel GOMP_parallel;

static void body(void *shared)
{
    __asm__ volatile("" : : "r"(*(long *)shared));
}

static double time_batch(parallel *unobserved)
{
    double start = omp_get_wtime();
    for (long i = 0; i < BATCH; i++) {
        if (unobserved)
            unobserved(body, &i, 0, 0);
        else
            GOMP_parallel(body, &i, 0, 0);
    }
    return (omp_get_wtime() - start) * 1e9 / BATCH;
}

static int compare(const void *a, const void *b)
{
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

static double median(double *values, size_t count)
{
    qsort(values, count, sizeof *values, compare);
    return values[count / 2];
}

int main(void)
{
    static double plain[MOST_BATCHES], added[MOST_BATCHES];
    parallel *unobserved = (parallel *)dlsym(RTLD_DEFAULT, "GOMP_parallel");
    size_t count = 0;
    for (double end = omp_get_wtime() + SECONDS; count < MOST_BATCHES && omp_get_wtime() < end;
         count++) {
        plain[count] = time_batch(unobserved);
        added[count] = time_batch(NULL) - plain[count];
    }
    printf("%.0f %.0f\n", median(plain, count), median(added, count));
    return 0;
}
