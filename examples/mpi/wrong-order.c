/* Messages in Wrong Order, from the same source: rank 1 waits 300 ms in MPI_Recv for the second
 * message of rank 0, while the first has long been there. */
#include "example.h"

STEP static void exchange(int rank)
{
    int first = 1;
    int second = 2;
    if (rank == 0) {
        MPI_Request request;
        MPI_Isend(&first, 1, MPI_INT, 1, 1, MPI_COMM_WORLD, &request);
        work(DELAY);
        MPI_Send(&second, 1, MPI_INT, 1, 2, MPI_COMM_WORLD);
        MPI_Wait(&request, MPI_STATUS_IGNORE);
    } else if (rank == 1) {
        MPI_Recv(&second, 1, MPI_INT, 0, 2, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
        MPI_Recv(&first, 1, MPI_INT, 0, 1, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    }
}

int main(int argc, char **argv)
{
    exchange(start(&argc, &argv));
    MPI_Finalize();
    return 0;
}
