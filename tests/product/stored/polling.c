/* The program of the stored traces of version 2: 1,000 failed polls through a wrapper, and three
 * barriers below one caller. */
#include <mpi.h>

__attribute__((noinline)) static int has_message(void)
{
    int found = 0;
    MPI_Iprobe(0, 0, MPI_COMM_WORLD, &found, MPI_STATUS_IGNORE);
    return found;
}

__attribute__((noinline)) static int meet(void)
{
    return MPI_Barrier(MPI_COMM_WORLD) != MPI_SUCCESS;
}

int main(int argc, char **argv)
{
    int faults = 0;
    MPI_Init(&argc, &argv);
    for (int i = 0; i < 1000; i++)
        faults += has_message();
    for (int i = 0; i < 3; i++)
        faults += meet();
    MPI_Finalize();
    return faults;
}
