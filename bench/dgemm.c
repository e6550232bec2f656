/* Prints the best flop rate of a large matrix product in the BLAS library that argv[1] names. */
#include "common/clock.h"

#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>

typedef void dgemm(const char *, const char *, const int *, const int *, const int *,
                   const double *, const double *, const int *, const double *, const int *,
                   const double *, double *, const int *);

int main(int argc, char **argv)
{
    void *library = argc == 2 ? dlopen(argv[1], RTLD_NOW) : NULL;
    dgemm *multiply = library ? (dgemm *)dlsym(library, "dgemm_") : NULL;
    const int n = 2400;
    size_t cells = (size_t)n * n;
    double *matrices = multiply ? malloc(3 * cells * sizeof *matrices) : NULL;
    if (!matrices)
        return 1;
    for (size_t i = 0; i < 3 * cells; i++)
        matrices[i] = (double)(i % 7);

    const double one = 1;
    double best = 0;
    for (int trial = 0; trial < 4; trial++) {
        double start = instr_monotonic_seconds();
        multiply("N", "N", &n, &n, &n, &one, matrices, &n, matrices + cells, &n, &one,
                 matrices + 2 * cells, &n);
        double rate = 2.0 * n * n * n / (instr_monotonic_seconds() - start);
        best = rate > best ? rate : best;
    }
    printf("%g\n", best);
    free(matrices);
    return 0;
}
