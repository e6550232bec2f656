/* A backend whose dtrmv is slightly off above n = 16, wrong above 32, and crashes above 64. It
 * knows only an upper triangle, as it is. */
#include <signal.h>

void dtrmv_(const char *uplo, const char *trans, const char *diag, const int *n, const double *a,
            const int *lda, double *x)
{
    (void)uplo, (void)trans, (void)diag;
    if (*n > 64)
        raise(SIGSEGV);
    for (int i = 0; i < *n; i++) {
        double sum = 0;
        for (int j = i; j < *n - (*n > 32); j++)
            sum += a[i + (long)j * *lda] * x[j];
        x[i] = *n > 16 ? sum * (1 + 1e-10) : sum;
    }
}
