/* A program in three languages, for other people's build systems. */
#include <mpi.h>
#include <stdio.h>

int kernel(int count);
int twice(int value);

int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    printf("result %d\n", twice(kernel(4)));
    return MPI_Finalize();
}
