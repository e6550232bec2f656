/* Wait for Progress: rank 0 reads from the window of rank 1, which works for 300 ms. It waits that
 * long if the MPI library needs the target to serve the request, as Open MPI does with
 * `--mca osc pt2pt`. With shared memory or a network that reads by itself, there is no wait. */
#include "example.h"

STEP static void fetch(int rank, MPI_Win window)
{
    int value = 0;
    if (rank == 0) {
        sleep_for(20); /* until rank 1 has surely left its last MPI call */
        MPI_Win_lock(MPI_LOCK_SHARED, 1, 0, window);
        MPI_Get(&value, 1, MPI_INT, 1, 0, 1, MPI_INT, window);
        MPI_Win_unlock(1, window);
    } else if (rank == 1) {
        work(20 + DELAY);
    }
}

int main(int argc, char **argv)
{
    return run_with_window(&argc, &argv, fetch);
}
