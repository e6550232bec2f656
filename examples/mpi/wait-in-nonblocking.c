/* A wait in a non-blocking collective: the other ranks wait 300 ms in MPI_Wait until rank 0
 * starts its MPI_Iallreduce. */
#include "example.h"

STEP static void sum_up(int rank)
{
    int sum = 0;
    MPI_Request request;
    if (rank == 0)
        work(DELAY);
    MPI_Iallreduce(&rank, &sum, 1, MPI_INT, MPI_SUM, MPI_COMM_WORLD, &request);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
}

int main(int argc, char **argv)
{
    sum_up(start(&argc, &argv));
    MPI_Finalize();
    return 0;
}
