/* MPI-IO: every rank writes 1 MiB to one file and reads it back. The write is collective, and the
 * other ranks spend 300 ms in it if the library makes them wait for rank 0. */
#include "example.h"

enum { BYTES = 1 << 20 };

static char block[BYTES];

STEP static void checkpoint(int rank)
{
    MPI_File file;
    MPI_Offset offset = (MPI_Offset)rank * BYTES;
    int mode = MPI_MODE_CREATE | MPI_MODE_EXCL | MPI_MODE_RDWR | MPI_MODE_DELETE_ON_CLOSE;
    if (MPI_File_open(MPI_COMM_WORLD, "file-io.data", mode, MPI_INFO_NULL, &file) != MPI_SUCCESS) {
        fprintf(stderr, "Cannot create file-io.data\n");
        MPI_Abort(MPI_COMM_WORLD, 1);
    }
    if (rank == 0)
        work(DELAY);
    MPI_File_write_at_all(file, offset, block, BYTES, MPI_CHAR, MPI_STATUS_IGNORE);
    MPI_File_read_at(file, offset, block, BYTES, MPI_CHAR, MPI_STATUS_IGNORE);
    MPI_File_close(&file);
}

int main(int argc, char **argv)
{
    checkpoint(start(&argc, &argv));
    MPI_Finalize();
    return 0;
}
