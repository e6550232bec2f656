/* One-sided communication and MPI-IO, on two ranks. Rank 0 is the origin. */
#include "common.h"

static int data[16], result[16];

CASE fences(MPI_Win window)
{
    MPI_Win_fence(0, window);
    if (rank == 0) {
        MPI_Put(data, 2, MPI_INT, 1, 0, 2, MPI_INT, window);
        MPI_Get(result, 3, MPI_INT, 1, 4, 3, MPI_INT, window);
        MPI_Put(data, 2, MPI_INT, MPI_PROC_NULL, 0, 2, MPI_INT, window);
    }
    MPI_Win_fence(MPI_MODE_NOSUCCEED, window);
}

CASE epochs(MPI_Win window)
{
    MPI_Group world;
    MPI_Group partner;
    MPI_Comm_group(WORLD, &world);
    MPI_Group_excl(world, 1, &rank, &partner);
    for (int is_polling = 0; is_polling < 2; is_polling++) {
        if (rank == 0) {
            MPI_Win_start(partner, 0, window);
            MPI_Accumulate(data, 1, MPI_INT, 1, 0, 1, MPI_INT, MPI_SUM, window);
            MPI_Win_complete(window);
            continue;
        }
        MPI_Win_post(partner, 0, window);
        if (!is_polling)
            MPI_Win_wait(window);
        for (int is_over = !is_polling; !is_over;)
            MPI_Win_test(window, &is_over);
    }
    MPI_Group_free(&partner);
    MPI_Group_free(&world);
}

CASE locks(MPI_Win window)
{
    MPI_Request request;
    MPI_Win_lock(MPI_LOCK_EXCLUSIVE, 1, 0, window);
    MPI_Fetch_and_op(data, result, MPI_INT, 1, 0, MPI_SUM, window);
    MPI_Win_flush(1, window);
    MPI_Get_accumulate(NULL, 0, MPI_DATATYPE_NULL, result, 2, MPI_INT, 1, 0, 2, MPI_INT, MPI_NO_OP,
                       window);
    MPI_Win_unlock(1, window);

    MPI_Win_lock_all(0, window);
    MPI_Compare_and_swap(data, data + 1, result, MPI_INT, 1, 0, window);
    MPI_Win_flush_local_all(window);
    MPI_Rput(data, 5, MPI_INT, 1, 8, 5, MPI_INT, window, &request);
    MPI_Wait(&request, IGNORE);
    MPI_Win_unlock_all(window);
}

CASE windows(void)
{
    int *memory = NULL;
    MPI_Win window;
    MPI_Win_allocate(sizeof data, sizeof *data, MPI_INFO_NULL, WORLD, &memory, &window);
    MPI_Win_set_name(window, "halo");
    fences(window);
    epochs(window);
    MPI_Barrier(WORLD);
    if (rank == 0)
        locks(window);
    MPI_Win_free(&window);
}

/* The file ends up with 64 bytes. */
CASE files(void)
{
    MPI_File file;
    MPI_Request request;
    MPI_Offset own = 32 * rank;
    int mode = MPI_MODE_CREATE | MPI_MODE_RDWR | MPI_MODE_DELETE_ON_CLOSE;
    CHECK(MPI_File_open(WORLD, "missing", MPI_MODE_RDONLY, MPI_INFO_NULL, &file) != MPI_SUCCESS);
    CHECK(MPI_File_open(WORLD, "data", mode, MPI_INFO_NULL, &file) == MPI_SUCCESS);
    MPI_File_write_at(file, own, data, 1, MPI_INT, IGNORE);
    MPI_File_iwrite_at(file, own, data, 2, MPI_INT, &request);
    MPI_Wait(&request, IGNORE);
    MPI_File_write_at_all(file, own, data, 8, MPI_INT, IGNORE);
    MPI_File_sync(file);
    MPI_Barrier(WORLD);
    MPI_File_read_at_all_begin(file, own, result, 3, MPI_INT);
    MPI_File_read_at_all_end(file, result, IGNORE);
    MPI_File_read_at(file, 44, result, 16, MPI_INT, IGNORE);
    MPI_File_close(&file);
}

int main(void)
{
    start(MPI_THREAD_SINGLE);
    windows();
    files();
    MPI_Finalize();
    return 0;
}
