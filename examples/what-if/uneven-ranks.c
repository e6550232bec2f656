/* Rank 0 has more cells than the others, who wait for it in every reduction. Four ranks.
 * --what-if balance=compute */
#include "example.h"

#include <mpi.h>

STEP static void compute(int cells)
{
    busy(cells);
}

int main(int argc, char **argv)
{
    int rank;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    int cells = is_fixed(argc, argv) ? 200 : rank == 0 ? 380 : 140;
    for (int step = 0; step < 3; step++) {
        double residual = 1;
        compute(cells);
        MPI_Allreduce(MPI_IN_PLACE, &residual, 1, MPI_DOUBLE, MPI_MAX, MPI_COMM_WORLD);
    }
    return MPI_Finalize();
}
