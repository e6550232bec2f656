/* Kernels whose instructions are easy to tell. The argument is the processor time for each. */
#include "spin.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#define KEPT __attribute__((noinline))

enum { N = 64, CELLS = N * N };

struct node {
    struct node *next;
};

KEPT void triad(int n, double *restrict a, const double *b, const double *c, double s)
{
    for (int i = 0; i < n; i++)
        a[i] = b[i] + s * c[i];
}

KEPT void product(int n, double *restrict c, const double *a, const double *b)
{
#pragma omp parallel for num_threads(2)
    for (int i = 0; i < n; i++)
        for (int k = 0; k < n; k++)
            for (int j = 0; j < n; j++)
                c[i * n + j] += a[i * n + k] * b[k * n + j];
}

KEPT void stencil(int n, float *restrict out, const float *in)
{
    for (int i = n + 1; i < n * n - n - 1; i++)
        out[i] = 0.25f * (in[i - 1] + in[i + 1] + in[i - n] + in[i + n]);
}

KEPT struct node *chase(struct node *node, long steps)
{
    while (steps-- > 0)
        node = node->next;
    return node;
}

KEPT double elementary(int n, const double *x)
{
    double sum = 0;
    for (int i = 0; i < n; i++) {
        if (__builtin_expect(x[i] < 0, 0))
            abort();
        sum += sin(x[i]) / sqrt(x[i] + 1) + expf((float)x[i]);
    }
    return sum;
}

#define REPEAT(seconds, call)                                                    \
    for (double until = thread_seconds() + (seconds); thread_seconds() < until;) \
        for (int turn = 0; turn < 200; turn++)                                   \
    (call)

double a[CELLS], b[CELLS], c[CELLS];
float in[CELLS], out[CELLS];
struct node ring = {&ring};
volatile int size = N;

int main(int argc, char **argv)
{
    double seconds = argc > 1 ? atof(argv[1]) : 0.001;
    REPEAT(seconds, triad(size * size, a, b, c, size));
    REPEAT(seconds / 2, product(size, c, a, b));
    REPEAT(seconds, stencil(size, out, in));
    REPEAT(seconds, ring.next = chase(&ring, size * size));
    REPEAT(seconds / 10, a[0] = elementary(size, b));
    return 0;
}
