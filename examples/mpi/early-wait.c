/* Early Wait: rank 1 waits 300 ms in MPI_Win_wait for rank 0, which has yet to access its window.
 */
#include "example.h"

STEP static void update(int rank, MPI_Win window)
{
    put_in_epoch(rank, window, (struct delays){.before_start = DELAY});
}

int main(int argc, char **argv)
{
    return run_with_window(&argc, &argv, update);
}
