/* Early Scan: the higher ranks wait 300 ms in MPI_Scan for the share of rank 0. */
#include "example.h"

STEP static void prefix_sum(int rank)
{
    int sum = 0;
    if (rank == 0)
        work(DELAY);
    MPI_Scan(&rank, &sum, 1, MPI_INT, MPI_SUM, MPI_COMM_WORLD);
}

int main(int argc, char **argv)
{
    prefix_sum(start(&argc, &argv));
    MPI_Finalize();
    return 0;
}
