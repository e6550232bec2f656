/* Rank R writes (R + 1) * 1000 bytes. With an argument, rank 1 leaves without its exit handlers. */
#include <mpi.h>
#include <string.h>
#include <unistd.h>

char bytes[10000];

__attribute__((noinline)) void fill(size_t size)
{
    memset(bytes, 1, size);
}

int main(int argc, char **argv)
{
    int rank;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    fill((size_t)(rank + 1) * 1000);
    MPI_Finalize();
    if (argc > 1 && rank == 1)
        _exit(0);
    return 0;
}
