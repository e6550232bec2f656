/* A deadlock: ranks 0 and 1 both receive before they send. Stop it with Ctrl-C or `timeout`, and
 * the analyzer says where each rank stood and for whom it waited. */
#include "example.h"

STEP static void exchange(int rank)
{
    int value = 42;
    if (rank > 1)
        return;
    work(DELAY);
    MPI_Recv(&value, 1, MPI_INT, 1 - rank, 7, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    MPI_Send(&value, 1, MPI_INT, 1 - rank, 7, MPI_COMM_WORLD);
}

int main(int argc, char **argv)
{
    exchange(start(&argc, &argv));
    MPI_Finalize();
    return 0;
}
