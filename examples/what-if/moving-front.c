/* The costly cells move from rank to rank. Each has the same total, so a profile shows no
 * imbalance, yet every step waits for one of them. Three ranks.
 * --what-if balance=refine */
#include "example.h"

#include <mpi.h>

STEP static void refine(int cells)
{
    busy(cells);
}

STEP static void exchange(int left, int right)
{
    double edge = 1, halo[2];
    MPI_Request requests[4];
    MPI_Irecv(&halo[0], 1, MPI_DOUBLE, left, 0, MPI_COMM_WORLD, &requests[0]);
    MPI_Irecv(&halo[1], 1, MPI_DOUBLE, right, 1, MPI_COMM_WORLD, &requests[1]);
    MPI_Isend(&edge, 1, MPI_DOUBLE, right, 0, MPI_COMM_WORLD, &requests[2]);
    MPI_Isend(&edge, 1, MPI_DOUBLE, left, 1, MPI_COMM_WORLD, &requests[3]);
    MPI_Status statuses[4];
    MPI_Waitall(4, requests, statuses);
}

int main(int argc, char **argv)
{
    int rank, ranks;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);
    for (int step = 0; step < 3; step++) {
        refine(is_fixed(argc, argv) ? 200 : rank == step ? 400 : 100);
        exchange((rank + ranks - 1) % ranks, (rank + 1) % ranks);
    }
    return MPI_Finalize();
}
