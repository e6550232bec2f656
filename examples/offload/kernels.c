/* Five kernels whose fitness for an accelerator is known: kernels [N [KERNEL]...].
 *
 *   matrix_product  2 N^3 flops on 3 N^2 numbers: worth moving
 *   triad           uses each byte once: the link is slower than the host's memory
 *   stencil         a Jacobi sweep: worth moving only if the grids stay on the device
 *   gauss_seidel    each point needs the new values of its neighbours
 *   pointer_chase   each step needs the one before
 */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define KERNEL __attribute__((noinline))

enum { SWEEPS = 8 };

/* Reads 16 n^2 bytes and writes 8 n^2. */
KERNEL void matrix_product(size_t n, const double *restrict a, const double *restrict b,
                           double *restrict c)
{
    for (size_t i = 0; i < n; i++) {
        for (size_t j = 0; j < n; j++)
            c[i * n + j] = 0;
        for (size_t k = 0; k < n; k++)
            for (size_t j = 0; j < n; j++)
                c[i * n + j] += a[i * n + k] * b[k * n + j];
    }
}

/* Reads 16 n bytes and writes 8 n. */
KERNEL void triad(size_t n, double *restrict a, const double *restrict b, const double *restrict c)
{
    for (size_t i = 0; i < n; i++)
        a[i] = b[i] + 3 * c[i];
}

/* Reads all of a grid but its corners, and writes the inside of another. */
KERNEL void stencil(size_t n, const double *restrict from, double *restrict to)
{
    for (size_t i = 1; i + 1 < n; i++)
        for (size_t j = 1; j + 1 < n; j++)
            to[i * n + j] = 0.25 * (from[(i - 1) * n + j] + from[(i + 1) * n + j] +
                                    from[i * n + j - 1] + from[i * n + j + 1]);
}

KERNEL void gauss_seidel(size_t n, double *grid)
{
    for (size_t i = 1; i + 1 < n; i++)
        for (size_t j = 1; j + 1 < n; j++)
            grid[i * n + j] = 0.25 * (grid[(i - 1) * n + j] + grid[(i + 1) * n + j] +
                                      grid[i * n + j - 1] + grid[i * n + j + 1]);
}

KERNEL size_t pointer_chase(size_t steps, const size_t *next)
{
    size_t place = 0;
    for (size_t step = 0; step < steps; step++)
        place = next[place];
    return place;
}

static void *allocate(size_t count, size_t size)
{
    void *items = calloc(count, size);
    if (!items) {
        perror("kernels");
        exit(1);
    }
    return items;
}

static double *numbers(size_t count)
{
    double *values = allocate(count, sizeof *values);
    for (size_t i = 0; i < count; i++)
        values[i] = (double)(i % 7);
    return values;
}

/* Sattolo's shuffle makes one cycle through all places. */
static size_t *cycle(size_t count)
{
    size_t *next = allocate(count, sizeof *next);
    unsigned long long state = 1;
    for (size_t i = 1; i < count; i++) {
        state = state * 6364136223846793005u + 1;
        size_t other = (size_t)(state >> 33) % i;
        next[i] = next[other];
        next[other] = i;
    }
    return next;
}

static int is_wanted(const char *name, int argc, char **argv)
{
    for (int i = 2; i < argc; i++)
        if (strcmp(argv[i], name) == 0)
            return 1;
    return argc <= 2;
}

int main(int argc, char **argv)
{
    long given = argc > 1 ? strtol(argv[1], NULL, 10) : 300;
    if (given < 2 || given > 20000) {
        fputs("usage: kernels [N [KERNEL]...], with N from 2 to 20000\n", stderr);
        return 2;
    }
    size_t n = (size_t)given, side = 2 * n, count = side * side, end = 0;
    double *a = numbers(count), *b = numbers(count), *c = numbers(count);
    size_t *next = cycle(n * n);

    if (is_wanted("matrix_product", argc, argv))
        matrix_product(n, a, b, c);
    for (int sweep = 0; sweep < SWEEPS && is_wanted("triad", argc, argv); sweep++)
        triad(count, a, b, c);
    for (int sweep = 0; sweep < SWEEPS && is_wanted("stencil", argc, argv); sweep++)
        stencil(side, sweep % 2 ? b : a, sweep % 2 ? a : b);
    for (int sweep = 0; sweep < SWEEPS / 4 && is_wanted("gauss_seidel", argc, argv); sweep++)
        gauss_seidel(side, a);
    if (is_wanted("pointer_chase", argc, argv))
        end = pointer_chase(count + 1, next);

    printf("%g %g %zu\n", a[side + 1], c[n], end);
    free(next);
    free(c);
    free(b);
    free(a);
    return 0;
}
