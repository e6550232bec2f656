/* Messages in Wrong Order, from different sources: rank 0 waits 300 ms in MPI_Recv for rank 1,
 * while the messages of the higher ranks have long been there. Run it on three ranks or more. */
#include "example.h"

STEP static void collect(int rank)
{
    int value = 42;
    if (rank == 0) {
        int ranks = 0;
        MPI_Comm_size(MPI_COMM_WORLD, &ranks);
        for (int source = 1; source < ranks; source++)
            MPI_Recv(&value, 1, MPI_INT, source, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    } else {
        if (rank == 1)
            work(DELAY);
        MPI_Send(&value, 1, MPI_INT, 0, 0, MPI_COMM_WORLD);
    }
}

int main(int argc, char **argv)
{
    collect(start(&argc, &argv));
    MPI_Finalize();
    return 0;
}
