/* Late Complete: rank 1 waits 300 ms in MPI_Win_wait for rank 0, which has made its last transfer
 * but keeps the epoch open. */
#include "example.h"

STEP static void update(int rank, MPI_Win window)
{
    if (rank > 1)
        return;
    int value = 42;
    MPI_Group partner = group_of(1 - rank);
    if (rank == 0) {
        MPI_Win_start(partner, 0, window);
        MPI_Put(&value, 1, MPI_INT, 1, 0, 1, MPI_INT, window);
        work(DELAY);
        MPI_Win_complete(window);
    } else {
        MPI_Win_post(partner, 0, window);
        MPI_Win_wait(window);
    }
    MPI_Group_free(&partner);
}

int main(int argc, char **argv)
{
    int rank = start(&argc, &argv);
    MPI_Win window = open_window();
    update(rank, window);
    MPI_Barrier(MPI_COMM_WORLD);
    MPI_Win_free(&window);
    MPI_Finalize();
    return 0;
}
