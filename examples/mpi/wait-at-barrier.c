/* Wait at Barrier: the other ranks wait 300 ms in MPI_Barrier for rank 0. */
#include "example.h"

STEP static void synchronize(int rank)
{
    if (rank == 0)
        work(DELAY);
    MPI_Barrier(MPI_COMM_WORLD);
}

int main(int argc, char **argv)
{
    synchronize(start(&argc, &argv));
    MPI_Finalize();
    return 0;
}
