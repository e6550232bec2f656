/* Wait at Create: the other ranks wait 300 ms in MPI_Win_allocate for rank 0. */
#include "example.h"

STEP static void share(int rank)
{
    if (rank == 0)
        work(DELAY);
    MPI_Win window = open_window();
    MPI_Win_free(&window);
}

int main(int argc, char **argv)
{
    share(start(&argc, &argv));
    MPI_Finalize();
    return 0;
}
