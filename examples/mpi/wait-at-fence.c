/* Wait at Fence: the other ranks wait 300 ms in MPI_Win_fence for rank 0. */
#include "example.h"

STEP static void update(int rank, MPI_Win window)
{
    int value = 42;
    MPI_Win_fence(0, window);
    if (rank == 0) {
        work(DELAY);
        MPI_Put(&value, 1, MPI_INT, 1, 0, 1, MPI_INT, window);
    }
    MPI_Win_fence(0, window);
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
