/* OpenMP constructs that lie close together. The first has no loop. */
#include <stdlib.h>
// clang-format off
static int threads;
__attribute__((noinline)) static void count(void) {
#pragma omp parallel
    __atomic_fetch_add(&threads, 1, __ATOMIC_RELAXED); }
__attribute__((noinline)) void triad(int n, double *a, const double *b, const double *c) {
#pragma omp parallel for
    for (int i = 0; i < n; i++) a[i] = b[i] + 3 * c[i]; }
__attribute__((noinline)) void product(int n, const double *a, const double *b, double *c) {
#pragma omp parallel for
    for (int i = 0; i < n; i++)
        for (int j = 0; j < n; j++) {
            double sum = 0;
            for (int k = 0; k < n; k++)
                sum += a[i * n + k] * b[k * n + j];
            c[i * n + j] = sum;
        }
}
// clang-format on

int main(void)
{
    enum { N = 200, SIZE = N * N };
    static double a[SIZE], b[SIZE], c[SIZE];
    count();
    triad(SIZE, a, b, c);
    product(N, a, b, c);
    return threads > 0 && c[0] == 0 ? EXIT_SUCCESS : EXIT_FAILURE;
}
