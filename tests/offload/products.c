/* One large matrix product among many small ones, and a long vector update. */
#include <stdlib.h>

void dgemm_(const char *, const char *, const int *, const int *, const int *, const double *,
            const double *, const int *, const double *, const int *, const double *, double *,
            const int *);
void daxpy_(const int *, const double *, const double *, const int *, double *, const int *);

enum { LARGE = 600, SMALL = 4, SMALL_CALLS = 9999 };

static double a[LARGE * LARGE], b[LARGE * LARGE], c[LARGE * LARGE];

static void multiply(int n)
{
    const double one = 1;
    dgemm_("N", "N", &n, &n, &n, &one, a, &n, b, &n, &one, c, &n);
}

int main(int argc, char **argv)
{
    (void)argv;
    const int count = LARGE * LARGE, step = 1;
    const double two = 2;
    for (int i = 0; i < count; i++)
        a[i] = b[i] = i % 5 + 1;
    multiply(LARGE);
    for (int i = 0; argc > 1 && i < SMALL_CALLS; i++)
        multiply(SMALL);
    daxpy_(&count, &two, a, &step, b, &step);
    return EXIT_SUCCESS;
}
