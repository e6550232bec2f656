/* A matrix product whose rows are shared by the threads of each rank. */
#include <mpi.h>
#include <stdio.h>

enum { N = 200 };

static double a[N][N], b[N][N], c[N][N];

__attribute__((noinline)) static void multiply(void)
{
#pragma omp parallel for
    for (int i = 0; i < N; i++)
        for (int k = 0; k < N; k++)
            for (int j = 0; j < N; j++)
                c[i][j] += a[i][k] * b[k][j];
}

int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    for (int i = 0; i < N; i++)
        for (int j = 0; j < N; j++)
            a[i][j] = b[i][j] = i + j + argc;
    multiply();

    /* The same again, in a construct that no function of its own holds. */
#pragma omp parallel for
    for (int i = 0; i < N; i++)
        for (int k = 0; k < N; k++)
            for (int j = 0; j < N; j++)
                a[i][j] += c[i][k] * b[k][j];
    printf("%g\n", a[argc][argc]);
    MPI_Finalize();
    return 0;
}
