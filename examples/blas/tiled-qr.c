/* QR factorisation by tiles, with one OpenMP task for each LAPACK call.
 *
 *     cc -O2 -g -fopenmp tiled-qr.c -o tiled-qr -llapack -lm
 *     instr blas record -o qr.db -- ./tiled-qr 8 96
 *     instr blas export qr.db -o qr.svg
 *
 * Threads call LAPACK at once, which the serial build of OpenBLAS does not allow.
 */
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

typedef const int *in;
void dgeqrt_(in m, in n, in nb, double *a, in lda, double *t, in ldt, double *work, int *info);
void dgemqrt_(const char *side, const char *trans, in m, in n, in k, in nb, const double *v, in ldv,
              const double *t, in ldt, double *c, in ldc, double *work, int *info, size_t, size_t);
void dtpqrt_(in m, in n, in l, in nb, double *a, in lda, double *b, in ldb, double *t, in ldt,
             double *work, int *info);
void dtpmqrt_(const char *side, const char *trans, in m, in n, in k, in l, in nb, const double *v,
              in ldv, const double *t, in ldt, double *a, in lda, double *b, in ldb, double *work,
              int *info, size_t, size_t);

enum { INNER = 16, LARGEST_ORDER = 512 };
static const int inner = INNER, zero = 0;
static int tiles, order;
static double *matrix, *reflectors;

static double *tile(int row, int column)
{
    return matrix + (size_t)(column * tiles + row) * order * order;
}

static double *factor(int row, int column)
{
    return reflectors + (size_t)(column * tiles + row) * INNER * order;
}

/* Step k's work on tile (i, j). Column k is factorised; the others are updated. */
static void work_on(int k, int i, int j)
{
    double work[INNER * LARGEST_ORDER];
    int info;
    in n = &order;
    if (i == k && j == k)
        dgeqrt_(n, n, &inner, tile(k, k), n, factor(k, k), &inner, work, &info);
    else if (i == k)
        dgemqrt_("L", "T", n, n, n, &inner, tile(k, k), n, factor(k, k), &inner, tile(k, j), n,
                 work, &info, 1, 1);
    else if (j == k)
        dtpqrt_(n, n, &zero, &inner, tile(k, k), n, tile(i, k), n, factor(i, k), &inner, work,
                &info);
    else
        dtpmqrt_("L", "T", n, n, n, &zero, &inner, tile(i, k), n, factor(i, k), &inner, tile(k, j),
                 n, tile(i, j), n, work, &info, 1, 1);
    if (info != 0)
        abort();
}

/* The reflectors of a diagonal tile lie below its R, so their factor stands for them. */
static void factorise(void)
{
#pragma omp parallel
#pragma omp single
    for (int k = 0; k < tiles; k++)
        for (int i = k; i < tiles; i++) {
#pragma omp task depend(inout : tile(k, k)[0], tile(i, k)[0], factor(i, k)[0])
            work_on(k, i, k);
            for (int j = k + 1; j < tiles; j++) {
#pragma omp task depend(in : factor(i, k)[0]) depend(inout : tile(k, j)[0], tile(i, j)[0])
                work_on(k, i, j);
            }
        }
}

static double column_norm(int column, int rows)
{
    double sum = 0;
    for (int row = 0; row < rows; row++)
        sum += pow(tile(row / order, column / order)[column % order * order + row % order], 2);
    return sqrt(sum);
}

int main(int argc, char **argv)
{
    tiles = argc > 1 ? (int)strtol(argv[1], NULL, 10) : 8;
    order = argc > 2 ? (int)strtol(argv[2], NULL, 10) : 96;
    if (tiles < 1 || tiles > 64 || order < INNER || order > LARGEST_ORDER) {
        fprintf(stderr, "usage: %s [TILES, 1 to 64] [THEIR ORDER, 16 to 512]\n", argv[0]);
        return 2;
    }
    int n = tiles * order;
    matrix = calloc((size_t)n * n, sizeof *matrix);
    reflectors = calloc((size_t)tiles * INNER * n, sizeof *reflectors);
    double *norms = calloc(n, sizeof *norms);
    if (!matrix || !reflectors || !norms)
        abort();
    for (size_t i = 0; i < (size_t)n * n; i++)
        matrix[i] = drand48() - 0.5;
    for (int j = 0; j < n; j++)
        norms[j] = column_norm(j, n);

    factorise();

    /* Q is orthogonal, so R's columns are as long as the matrix's were. */
    int wrong = 0;
    for (int j = 0; j < n; j++)
        wrong += !(fabs(column_norm(j, j + 1) / norms[j] - 1) < 1e-12);
    printf("QR of order %d: %s\n", n, wrong ? "wrong" : "correct");
    free(norms);
    return wrong != 0;
}
