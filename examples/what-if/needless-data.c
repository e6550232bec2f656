/* The ranks pass a whole field round where one value would do. Two ranks.
 * --what-if network=ideal */
#include "example.h"

#include <mpi.h>

enum { FIELD = 4 << 20 };

static double field[FIELD];

STEP static void compute(void)
{
    busy(200);
}

int main(int argc, char **argv)
{
    int rank;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    for (int step = 0; step < 3; step++) {
        compute();
        for (int i = 0; i < 4 && rank < 2; i++)
            MPI_Sendrecv_replace(field, is_fixed(argc, argv) ? 1 : FIELD, MPI_DOUBLE, 1 - rank, 0,
                                 1 - rank, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    }
    return MPI_Finalize();
}
