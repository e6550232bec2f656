/* Loops with enough work to pay on a device. In all but the first, the order matters. */
#include <math.h>
#include <stdlib.h>

enum { N = 20000, STEPS = 300 };

static double a[N], b[N];

__attribute__((always_inline)) static inline double work(double x)
{
    for (int step = 0; step < STEPS; step++)
        x = 0.25 * x * x + 0.3 * x + 0.1;
    return x;
}

__attribute__((noinline)) static void free_of_order(void)
{
    for (int i = 0; i < N; i++)
        a[i] = work(1.0 / (i + 1));
}

__attribute__((noinline)) static void shift(void)
{
    for (int i = 0; i < N - 1; i++)
        a[i] = work(a[i + 1]);
}

__attribute__((noinline)) static void last_wins(void)
{
    for (int i = 0; i < N; i++)
        b[i / 2] = work(a[i]);
}

__attribute__((noinline)) static void draw(void)
{
    for (int i = 0; i < N; i++)
        a[i] = work(drand48());
}

int main(void)
{
    free_of_order();
    shift();
    last_wins();
    draw();
    return isnan(a[1] + b[1]) ? EXIT_FAILURE : EXIT_SUCCESS;
}
