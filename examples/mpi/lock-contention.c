/* Lock contention: rank 1 waits 300 ms for the lock on its window, which rank 0 holds. The MPI
 * library chooses where: in MPI_Win_lock, MPI_Put or MPI_Win_unlock. */
#include "example.h"

STEP static void update(int rank, MPI_Win window)
{
    int value = 42;
    if (rank == 0) {
        MPI_Win_lock(MPI_LOCK_EXCLUSIVE, 1, 0, window);
        MPI_Put(&value, 1, MPI_INT, 1, 0, 1, MPI_INT, window);
        MPI_Win_flush(1, window); /* now the lock is surely held */
    }
    MPI_Barrier(MPI_COMM_WORLD);
    if (rank == 0) {
        work(DELAY);
        MPI_Win_unlock(1, window);
    } else if (rank == 1) {
        MPI_Win_lock(MPI_LOCK_EXCLUSIVE, 1, 0, window);
        MPI_Put(&value, 1, MPI_INT, 1, 0, 1, MPI_INT, window);
        MPI_Win_unlock(1, window);
    }
}

int main(int argc, char **argv)
{
    return run_with_window(&argc, &argv, update);
}
