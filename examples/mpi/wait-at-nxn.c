/* Wait at N x N: the other ranks wait 300 ms in MPI_Allreduce for the share of rank 0. */
#include "example.h"

STEP static void sum_up(int rank)
{
    int sum = 0;
    if (rank == 0)
        work(DELAY);
    MPI_Allreduce(&rank, &sum, 1, MPI_INT, MPI_SUM, MPI_COMM_WORLD);
}

int main(int argc, char **argv)
{
    sum_up(start(&argc, &argv));
    MPI_Finalize();
    return 0;
}
