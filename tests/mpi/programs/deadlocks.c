/* Three ranks that never finish, in the way that the first argument names. */
#include "common.h"

#include <sys/mman.h>

static int values[3];

/* The test kills the job once every rank has said this. */
static void announce(void)
{
    printf("blocking\n");
    fflush(stdout);
}

static void receive_from(int source)
{
    announce();
    MPI_Recv(values, 1, MPI_INT, source, 9, WORLD, IGNORE);
}

static void await_either(void)
{
    MPI_Request requests[2];
    int index = 0;
    for (int i = 0; i < 2; i++)
        MPI_Irecv(&values[i], 1, MPI_INT, (rank + 1 + i) % 3, 4 + i, WORLD, &requests[i]);
    announce();
    MPI_Waitany(2, requests, &index, IGNORE);
}

/* Of rank 0's three requests, only the receive from rank 2 is left over. */
CASE receives(void)
{
    MPI_Request requests[3];
    if (rank == 0) {
        MPI_Irecv(&values[0], 1, MPI_INT, 1, 1, WORLD, &requests[0]);
        MPI_Irecv(&values[1], 1, MPI_INT, 2, 2, WORLD, &requests[1]);
        MPI_Isend(&values[2], 1, MPI_INT, 1, 3, WORLD, &requests[2]);
        announce();
        MPI_Waitall(3, requests, MPI_STATUSES_IGNORE);
    } else if (rank == 1) {
        MPI_Send(values, 1, MPI_INT, 0, 1, WORLD);
        announce();
        MPI_Barrier(WORLD);
    } else {
        await_either();
    }
}

/* Rank 1 takes its message from rank 0, but rank 2 takes none. */
CASE sends(void)
{
    static char large[1 << 22];
    MPI_Request requests[2];
    int count = 0;
    if (rank == 0) {
        MPI_Issend(&values[0], 1, MPI_INT, 1, 1, WORLD, &requests[0]);
        MPI_Issend(&values[1], 1, MPI_INT, 2, 2, WORLD, &requests[1]);
        announce();
        MPI_Waitall(2, requests, MPI_STATUSES_IGNORE);
    } else if (rank == 1) {
        announce();
        MPI_Sendrecv(large, sizeof large, MPI_CHAR, 2, 3, values, 1, MPI_INT, 0, 1, WORLD, IGNORE);
    } else {
        MPI_Irecv(values, 1, MPI_INT, 0, 4, WORLD, &requests[0]);
        MPI_Ibarrier(WORLD, &requests[1]);
        announce();
        MPI_Waitsome(2, requests, &count, &values[1], MPI_STATUSES_IGNORE);
    }
}

/* Rank 2 is only slow. */
CASE slow(void)
{
    if (rank == 0) {
        await_either();
    } else if (rank == 1) {
        receive_from(0);
    } else {
        announce();
        pause();
    }
}

CASE many(void)
{
    enum { COUNT = 200 };
    static int items[COUNT];
    MPI_Request requests[COUNT];
    for (int i = 0; i < COUNT; i++)
        MPI_Irecv(&items[i], 1, MPI_INT, (rank + 1) % 3, i, WORLD, &requests[i]);
    announce();
    MPI_Waitall(COUNT, requests, MPI_STATUSES_IGNORE);
}

static MPI_Win new_window(void)
{
    int *cell = NULL;
    MPI_Win window;
    MPI_Win_allocate(sizeof *cell, sizeof *cell, MPI_INFO_NULL, WORLD, &cell, &window);
    return window;
}

static MPI_Group group_of(int count, const int *members)
{
    MPI_Group world, group;
    MPI_Comm_group(WORLD, &world);
    MPI_Group_incl(world, count, members, &group);
    return group;
}

/* Rank 1 exposes its window to rank 0, but rank 2 does not. */
CASE epochs(void)
{
    MPI_Win window = new_window();
    if (rank == 0) {
        announce();
        MPI_Win_start(group_of(2, (int[]){1, 2}), 0, window);
        MPI_Put(values, 1, MPI_INT, 2, 0, 1, MPI_INT, window);
        MPI_Win_complete(window);
    } else if (rank == 1) {
        MPI_Win_post(group_of(1, (int[]){0}), 0, window);
        announce();
        MPI_Win_wait(window);
    } else {
        receive_from(1);
    }
}

static void update_last_rank(MPI_Win window)
{
    MPI_Win_lock(MPI_LOCK_EXCLUSIVE, 2, 0, window);
    MPI_Put(values, 1, MPI_INT, 2, 0, 1, MPI_INT, window);
    MPI_Win_flush(2, window);
}

/* Rank 0 keeps the lock that rank 1 wants. */
CASE locks(void)
{
    MPI_Win window = new_window();
    if (rank == 0)
        update_last_rank(window);
    MPI_Barrier(WORLD);
    if (rank == 1) {
        announce();
        update_last_rank(window);
    } else {
        receive_from(1);
    }
}

/* Rank 1 has done its part of the gather, and gone on to the file. */
CASE collectives(void)
{
    MPI_File file;
    MPI_File_open(WORLD, "shared-file", MPI_MODE_CREATE | MPI_MODE_WRONLY, MPI_INFO_NULL, &file);
    if (rank == 2)
        receive_from(0);
    if (rank == 0)
        announce();
    MPI_Gatherv(&rank, 1, MPI_INT, values, (int[]){1, 1, 1}, (int[]){0, 1, 2}, MPI_INT, 0, WORLD);
    announce();
    MPI_File_set_view(file, 0, MPI_INT, MPI_INT, "native", MPI_INFO_NULL);
}

/* Rank 1 dies inside an answer, which the adapter would have recorded after sending it. */
CASE answer(void)
{
    void *unreadable = mmap(NULL, 1, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (rank == 0)
        MPI_Send(values, 1, MPI_INT, 1, 9, WORLD);
    if (rank == 1) {
        receive_from(0);
        MPI_Send(unreadable, 2, MPI_INT, 0, 9, WORLD);
    }
    receive_from(1);
}

/* Ranks 0 and 1 start a collective that rank 2 has only made. */
CASE persistent(void)
{
    MPI_Request requests[2];
    for (int i = 0; i < 2; i++)
        PERSISTENT(Barrier, WORLD, MPI_INFO_NULL, &requests[i]);
    MPI_Start(&requests[rank == 2]);
    announce();
    MPI_Wait(&requests[rank == 2], IGNORE);
}

#if MPI_VERSION >= 4
/* Rank 0 never gets its last partition from rank 1, whose large message rank 2 does not take. */
CASE partitions(void)
{
    static char large[1 << 22];
    MPI_Request request, exchange;
    if (rank == 0) {
        MPI_Precv_init(values, 2, 1, MPI_INT, 1, 3, WORLD, MPI_INFO_NULL, &request);
        MPI_Start(&request);
        announce();
        MPI_Wait(&request, IGNORE);
    } else if (rank == 1) {
        MPI_Psend_init(values, 2, 1, MPI_INT, 0, 3, WORLD, MPI_INFO_NULL, &request);
        MPI_Start(&request);
        MPI_Pready(0, request);
        MPI_Send(values, 1, MPI_INT, 0, 3, WORLD);
        MPI_Isendrecv(large, sizeof large, MPI_CHAR, 2, 4, &values[2], 1, MPI_INT, 2, 5, WORLD,
                      &exchange);
        announce();
        MPI_Wait(&exchange, IGNORE);
    } else {
        MPI_Send_c(values, 1, MPI_INT, 1, 5, WORLD);
        announce();
        MPI_Recv_c(values, 1, MPI_INT, 0, 6, WORLD, IGNORE);
    }
}

/* Ranks 0 and 1 are in one collective, though in two of its forms. */
CASE forms(void)
{
    announce();
    if (rank == 0) {
        MPI_Allreduce(MPI_IN_PLACE, values, 1, MPI_INT, MPI_SUM, WORLD);
    } else if (rank == 1) {
        MPI_Allreduce_c(MPI_IN_PLACE, values, 1, MPI_INT, MPI_SUM, WORLD);
    } else {
        MPI_Group group;
        MPI_Comm comm;
        MPI_Comm_group(WORLD, &group);
        MPI_Group_incl(group, 2, (int[]){2, 1}, &group);
        MPI_Comm_create_from_group(group, "pair", MPI_INFO_NULL, MPI_ERRORS_ARE_FATAL, &comm);
    }
}
#endif

int main(int argc, char **argv)
{
    static const struct {
        const char *name;
        void (*play)(void);
    } scenes[] = {{"receives", receives},
                  {"sends", sends},
                  {"slow", slow},
                  {"many", many},
                  {"epochs", epochs},
                  {"locks", locks},
                  {"collectives", collectives},
                  {"persistent", persistent},
#if MPI_VERSION >= 4
                  {"partitions", partitions},
                  {"forms", forms},
#endif
                  {"answer", answer}};
    start(MPI_THREAD_SINGLE);
    for (size_t i = 0; argc > 1 && i < sizeof scenes / sizeof *scenes; i++)
        if (strcmp(argv[1], scenes[i].name) == 0)
            scenes[i].play();
    return MPI_Abort(WORLD, 99);
}
