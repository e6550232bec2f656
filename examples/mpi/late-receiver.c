/* Late Receiver: rank 0 waits 300 ms in MPI_Ssend until rank 1 begins to receive. */
#include "example.h"

STEP static void exchange(int rank)
{
    int value = 42;
    if (rank == 0) {
        MPI_Ssend(&value, 1, MPI_INT, 1, 0, MPI_COMM_WORLD);
    } else if (rank == 1) {
        work(DELAY);
        MPI_Recv(&value, 1, MPI_INT, 0, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    }
}

int main(int argc, char **argv)
{
    exchange(start(&argc, &argv));
    MPI_Finalize();
    return 0;
}
