/* Early Reduce: the root, rank 0, waits 300 ms in MPI_Reduce for the share of rank 1. */
#include "example.h"

STEP static void collect(int rank)
{
    int sum = 0;
    if (rank == 1)
        work(DELAY);
    MPI_Reduce(&rank, &sum, 1, MPI_INT, MPI_SUM, 0, MPI_COMM_WORLD);
}

int main(int argc, char **argv)
{
    collect(start(&argc, &argv));
    MPI_Finalize();
    return 0;
}
