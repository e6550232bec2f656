/* Late Post: rank 0 waits 300 ms until rank 1 exposes its window. The MPI library chooses where:
 * in MPI_Win_start, MPI_Put or MPI_Win_complete. */
#include "example.h"

STEP static void update(int rank, MPI_Win window)
{
    put_in_epoch(rank, window, (struct delays){.before_post = DELAY});
}

int main(int argc, char **argv)
{
    return run_with_window(&argc, &argv, update);
}
