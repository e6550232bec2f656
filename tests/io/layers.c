/* Each rank reads nothing, and writes 1,000 bytes before MPI_Init, 65,536 through MPI-IO and 24
 * while a write of MPI-IO is under way. */
#include <mpi.h>
#include <stdio.h>
#include <unistd.h>

/* NOLINTBEGIN(clang-analyzer-unix.Stream) */

static char data[32768];

int main(int argc, char **argv)
{
    char path[32];
    snprintf(path, sizeof path, "own.%d", (int)getpid());
    FILE *own = fopen(path, "w");
    fwrite(data, 1, 1000, own);

    int rank;
    MPI_File file;
    MPI_Request request;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Offset at = (MPI_Offset)sizeof data * 2 * rank;
    MPI_File_open(MPI_COMM_WORLD, "all.dat", MPI_MODE_CREATE | MPI_MODE_WRONLY, MPI_INFO_NULL,
                  &file);
    MPI_File_write_at_all(file, at, data, sizeof data, MPI_BYTE, MPI_STATUS_IGNORE);
    MPI_File_iwrite_at(file, at + sizeof data, data, sizeof data, MPI_BYTE, &request);
    fwrite(data, 1, 24, own);
    for (int is_done = 0; !is_done;)
        MPI_Test(&request, &is_done, MPI_STATUS_IGNORE);
    MPI_File_close(&file);
    MPI_Finalize();
    return fclose(own);
}

/* NOLINTEND(clang-analyzer-unix.Stream) */
