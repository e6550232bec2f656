/* A module with a BLAS of its own. -DLIBRARY builds that BLAS, whose ddot returns FACTOR times n.
 * It has 64-bit integers with -DWIDE, and returns complex results through a hidden argument. */
#include <stdint.h>
#include <stdio.h>

#ifdef WIDE
typedef int64_t integer;
#else
typedef int32_t integer;
#endif
typedef const integer *in;

double ddot_(in n, const double *x, in incx, const double *y, in incy);
void zdotu_(double *result, in n, const double *x, in incx, const double *y, in incy);

#ifdef LIBRARY
double ddot_(in n, const double *x, in incx, const double *y, in incy)
{
    (void)x, (void)incx, (void)y, (void)incy;
    return FACTOR * (double)*n;
}

void zdotu_(double *result, in n, const double *x, in incx, const double *y, in incy)
{
    (void)x, (void)incx, (void)y;
    result[0] = (double)*n;
    result[1] = (double)*incy;
}

integer idamax_(in n)
{
    return *n > 0;
}
#else
void run(void)
{
    const integer n = sizeof(integer) == 8 ? (integer)5000000000 : 3, one = 1;
    double x[6] = {0}, result[2];
    zdotu_(result, &(integer){2}, x, &one, x, &one);
    printf("%.0f %g %g\n", ddot_(&n, x, &one, x, &one), result[0], result[1]);
}
#endif
