/* A wait in a probe: rank 1 waits 300 ms in MPI_Probe, and not at all in the MPI_Recv after it. */
#include "example.h"

STEP static void exchange(int rank)
{
    int value = 42;
    if (rank == 0) {
        work(DELAY);
        MPI_Send(&value, 1, MPI_INT, 1, 0, MPI_COMM_WORLD);
    } else if (rank == 1) {
        MPI_Status status;
        MPI_Probe(MPI_ANY_SOURCE, MPI_ANY_TAG, MPI_COMM_WORLD, &status);
        MPI_Recv(&value, 1, MPI_INT, status.MPI_SOURCE, status.MPI_TAG, MPI_COMM_WORLD,
                 MPI_STATUS_IGNORE);
    }
}

int main(int argc, char **argv)
{
    exchange(start(&argc, &argv));
    MPI_Finalize();
    return 0;
}
