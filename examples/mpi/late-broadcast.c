/* Late Broadcast: the other ranks wait 300 ms in MPI_Bcast for the root, rank 0. */
#include "example.h"

STEP static void distribute(int rank)
{
    int value = 42;
    if (rank == 0)
        work(DELAY);
    MPI_Bcast(&value, 1, MPI_INT, 0, MPI_COMM_WORLD);
}

int main(int argc, char **argv)
{
    distribute(start(&argc, &argv));
    MPI_Finalize();
    return 0;
}
