/* Late Sender: rank 1 waits 300 ms in MPI_Recv for a message that rank 0 has yet to send. */
#include "example.h"

STEP static void exchange(int rank)
{
    int value = 42;
    if (rank == 0) {
        work(DELAY);
        MPI_Send(&value, 1, MPI_INT, 1, 0, MPI_COMM_WORLD);
    } else if (rank == 1) {
        MPI_Recv(&value, 1, MPI_INT, 0, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    }
}

int main(int argc, char **argv)
{
    exchange(start(&argc, &argv));
    MPI_Finalize();
    return 0;
}
