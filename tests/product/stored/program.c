/* The program whose runs are stored here. Rank 1 waits 200 ms for rank 0. With an argument, rank 0
 * then aborts the job. */
#include <mpi.h>
#include <unistd.h>

__attribute__((noinline)) static void exchange(int rank)
{
    int value = 0;
    if (rank == 0) {
        usleep(200000);
        MPI_Ssend(&value, 1, MPI_INT, 1, 0, MPI_COMM_WORLD);
    } else {
        MPI_Recv(&value, 1, MPI_INT, 0, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    }
}

int main(int argc, char **argv)
{
    int rank;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    exchange(rank);
    MPI_Barrier(MPI_COMM_WORLD);
    if (argc > 1 && rank == 0)
        MPI_Abort(MPI_COMM_WORLD, 3);
    MPI_Barrier(MPI_COMM_WORLD);
    return MPI_Finalize();
}
