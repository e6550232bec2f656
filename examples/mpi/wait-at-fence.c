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
    return run_with_window(&argc, &argv, update);
}
