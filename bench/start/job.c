/* job [late | unsealed]: a trivial MPI job. With "late", rank 0 ends well after the others. With
 * "unsealed", a file run/trace is in the way of sealing. */
#include <fcntl.h>
#include <mpi.h>
#include <string.h>
#include <unistd.h>

int main(int count, char **arguments)
{
    int rank;
    MPI_Init(&count, &arguments);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Barrier(MPI_COMM_WORLD);
    MPI_Finalize();
    if (rank == 0 && count > 1 && strcmp(arguments[1], "late") == 0)
        sleep(1);
    if (rank == 0 && count > 1 && strcmp(arguments[1], "unsealed") == 0)
        close(creat("run/trace", 0666));
    return 0;
}
