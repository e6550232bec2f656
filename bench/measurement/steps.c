/* steps COUNT: short steps, in which rank 0 has twice the work of the others before all meet. */
#include <mpi.h>
#include <stdlib.h>

__attribute__((noinline)) static double relax(double value, int sweeps)
{
    for (int i = 0; i < sweeps; i++)
        value = 0.999 * value + 1;
    return value;
}

int main(int count, char **arguments)
{
    int rank;
    double value = 1;
    MPI_Init(&count, &arguments);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    for (long steps = strtol(arguments[1], NULL, 10); steps > 0; steps--) {
        for (int i = 0; i < 10; i++)
            value = relax(value, rank == 0 ? 200 : 100);
        MPI_Allreduce(MPI_IN_PLACE, &value, 1, MPI_DOUBLE, MPI_MAX, MPI_COMM_WORLD);
    }
    MPI_Finalize();
    return value < 0;
}
