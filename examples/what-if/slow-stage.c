/* A pipeline whose middle stage is slow. Making that four times as fast gains far less than
 * three quarters, because the first stage then sets the pace. Three ranks.
 * --what-if speedup=filter:4 */
#include "example.h"

#include <mpi.h>

STEP static void decode(void)
{
    busy(150);
}

STEP static void filter(bool is_tuned)
{
    busy(is_tuned ? 80 : 320);
}

STEP static void store(void)
{
    busy(100);
}

int main(int argc, char **argv)
{
    int rank, frame = 0;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    for (int i = 0; i < 3 && rank < 3; i++) {
        if (rank > 0)
            MPI_Recv(&frame, 1, MPI_INT, rank - 1, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
        if (rank == 0)
            decode();
        else if (rank == 1)
            filter(is_fixed(argc, argv));
        else
            store();
        if (rank < 2)
            MPI_Send(&frame, 1, MPI_INT, rank + 1, 0, MPI_COMM_WORLD);
    }
    return MPI_Finalize();
}
