/* mpi4 MILLISECONDS [CASE]: on two ranks. In each case rank 1 is that late, and rank 0 waits for it
 * through a call that is newer than MPI 3.1. Prints each case with the metric of its wait. */
#include "common.h"

enum { LARGE = 1 << 18, PARTS = 4, PART = LARGE / PARTS };

static int milliseconds, other;
static char out[2 * LARGE], in[2 * LARGE];
static MPI_Comm ring, made;
static MPI_Request request, second;

__attribute__((noinline)) static void late(void)
{
    if (rank == 1)
        usleep(1000 * milliseconds);
}

static void finish(void)
{
    MPI_Wait(&request, IGNORE);
}

static void run_and_free(void)
{
    MPI_Start(&request);
    finish();
    MPI_Request_free(&request);
}

#define BLOCK out, 64, MPI_CHAR
#define SUM out, in, 8, MPI_INT, MPI_SUM
#define MAKE(name, ...) PERSISTENT(name, __VA_ARGS__, MPI_INFO_NULL, &request)

static void make_two(void)
{
    MAKE(Bcast, BLOCK, 1, WORLD);
    PERSISTENT(Reduce, SUM, 1, WORLD, MPI_INFO_NULL, &second);
    if (rank == 1)
        MPI_Start(&second);
}

/* Rank 1 has started the two in the other order. */
static void start_in_turn(void)
{
    MPI_Start(&request);
    if (rank == 0)
        MPI_Start(&second);
    finish();
    MPI_Wait(&second, IGNORE);
    MPI_Request_free(&request);
    MPI_Request_free(&second);
}

/* X(name, metric, before rank 1 is late, after it) */
/* clang-format off */
#define PERSISTENT_CASES(X) \
    X(barrier, nonblocking_collective_wait, MAKE(Barrier, WORLD), run_and_free()) \
    X(again, nonblocking_collective_wait, MAKE(Allreduce, SUM, WORLD); MPI_Startall(1, &request); finish(), run_and_free()) \
    X(neighbors, nonblocking_collective_wait, MAKE(Neighbor_alltoall, BLOCK, in, 64, MPI_CHAR, ring), run_and_free()) \
    X(other_order, nonblocking_collective_wait, make_two(), start_in_turn())
/* clang-format on */

#if HAS_MPI4

static void exchange(void)
{
    MPI_Isendrecv(BLOCK, other, 1, in, 64, MPI_CHAR, other, 1, WORLD, &request);
    finish();
}

/* Rank 1 has sent its half before, but takes that of rank 0 only now. */
static void exchange_unequally(void)
{
    if (rank == 0) {
        MPI_Isendrecv(out, LARGE, MPI_CHAR, 1, 1, in, 64, MPI_CHAR, 1, 1, WORLD, &request);
        finish();
    } else {
        MPI_Recv(in, LARGE, MPI_CHAR, 0, 1, WORLD, IGNORE);
    }
}

static void make_parts(MPI_Request *handle, int sender, int offset)
{
    if (rank == sender)
        MPI_Psend_init(out + offset, PARTS, PART, MPI_CHAR, other, 1, WORLD, MPI_INFO_NULL, handle);
    else
        MPI_Precv_init(in + offset, PARTS, PART, MPI_CHAR, other, 1, WORLD, MPI_INFO_NULL, handle);
}

static void poll_for_part(int part)
{
    for (int is_there = 0; rank == 0 && !is_there;)
        MPI_Parrived(request, part, &is_there);
}

/* A first round lets the two ends find each other. Then only one partition is left. */
static void begin_parts(void)
{
    make_parts(&request, 1, 0);
    MPI_Start(&request);
    if (rank == 1)
        MPI_Pready_range(0, PARTS - 1, request);
    finish();
    MPI_Start(&request);
    if (rank == 1)
        MPI_Pready_list(3, (int[]){3, 0, 1}, request);
}

static void end_parts(int polls)
{
    if (rank == 1)
        MPI_Pready(2, request);
    if (polls)
        poll_for_part(2);
    finish();
    MPI_Request_free(&request);
}

/* Two requests and an ordinary message have one envelope. Rank 1 starts its second request and
 * sends the message in time, and rank 0 asks for its first request before either. */
static void begin_rivals(void)
{
    make_parts(&request, 1, 0);
    make_parts(&second, 1, LARGE);
    if (rank == 1) {
        MPI_Start(&second);
        MPI_Pready_range(0, PARTS - 1, second);
        MPI_Send(BLOCK, 0, 1, WORLD);
    }
}

static void end_rivals(void)
{
    MPI_Start(&request);
    if (rank == 1)
        MPI_Pready_range(0, PARTS - 1, request);
    finish();
    if (rank == 0) {
        MPI_Start(&second);
        MPI_Recv(in, 64, MPI_CHAR, 1, 1, WORLD, IGNORE);
    }
    MPI_Wait(&second, IGNORE);
    MPI_Request_free(&request);
    MPI_Request_free(&second);
}

static void make_from_group(void)
{
    MPI_Group group;
    MPI_Comm_group(WORLD, &group);
    MPI_Comm_create_from_group(group, "all", MPI_INFO_NULL, MPI_ERRORS_ARE_FATAL, &made);
    MPI_Comm_free(&made);
    MPI_Group_free(&group);
}

/* clang-format off */
#define NEWER_CASES(X) \
    X(isendrecv, latesender, , exchange()) \
    X(isendrecv_replace, latesender, , MPI_Isendrecv_replace(BLOCK, other, 1, other, 1, WORLD, &request); finish()) \
    X(isendrecv_send, latereceiver, if (rank == 1) MPI_Send(BLOCK, 0, 1, WORLD); MPI_Barrier(WORLD), exchange_unequally()) \
    X(last_partition, latesender, begin_parts(), end_parts(0)) \
    X(polled_partition, polling_wait, begin_parts(), end_parts(1)) \
    X(rivals, latesender, begin_rivals(), end_rivals()) \
    X(idup_with_info, nonblocking_collective_wait, , MPI_Comm_idup_with_info(WORLD, MPI_INFO_NULL, &made, &request); finish(); MPI_Comm_free(&made)) \
    X(from_group, comm_wait, , make_from_group())
/* clang-format on */
#else
#define NEWER_CASES(X)
#endif

#if MPI_VERSION >= 4

static char attached[2 * LARGE];
static MPI_File file;
static MPI_Win window;

static void send_buffered(void)
{
    if (rank == 0)
        MPI_Bsend_c(out, LARGE, MPI_CHAR, 1, 2, WORLD);
    else
        MPI_Recv_c(in, LARGE, MPI_CHAR, 0, 2, WORLD, IGNORE);
}

#define ATTACH MPI_Buffer_attach_c(attached, sizeof attached)
#define DETACH MPI_Buffer_detach_c(&(void *){0}, &(MPI_Count){0})
#define OPEN MPI_File_open(WORLD, "file", MPI_MODE_CREATE | MPI_MODE_RDWR, MPI_INFO_NULL, &file)

/* clang-format off */
#define LARGE_CASES(X) \
    X(large_ssend, latereceiver, , rank ? MPI_Recv_c(BLOCK, 0, 1, WORLD, IGNORE) : MPI_Ssend_c(BLOCK, 1, 1, WORLD)) \
    X(large_sendrecv, latesender, , MPI_Sendrecv_c(BLOCK, other, 1, in, 64, MPI_CHAR, other, 1, WORLD, IGNORE)) \
    X(large_allreduce, wait_nxn, , MPI_Allreduce_c(SUM, WORLD)) \
    X(large_neighbors, wait_neighbor, , MPI_Neighbor_alltoall_c(BLOCK, in, 64, MPI_CHAR, ring)) \
    X(large_window, rma_wait_at_create, , MPI_Win_allocate_c(64, 1, MPI_INFO_NULL, WORLD, &(void *){0}, &window); MPI_Win_free(&window)) \
    X(large_write, io_wait, OPEN, MPI_File_write_at_all_c(file, 64 * rank, BLOCK, IGNORE); MPI_File_close(&file)) \
    X(large_detach, buffer_detach_wait, ATTACH, send_buffered(); DETACH)
/* clang-format on */
#else
#define LARGE_CASES(X)
#endif

#if MPI_VERSION * 10 + MPI_SUBVERSION >= 41

enum peek { ALL, ANY, SOME };

static void peek(enum peek how)
{
    MPI_Request requests[2] = {MPI_REQUEST_NULL};
    if (rank == 1)
        MPI_Isend(BLOCK, 0, 1, WORLD, &requests[1]);
    else
        MPI_Irecv(in, 64, MPI_CHAR, 1, 1, WORLD, &requests[1]);
    for (int done = 0, indices[2]; !done;) {
        if (how == ALL)
            MPI_Request_get_status_all(2, requests, &done, MPI_STATUSES_IGNORE);
        else if (how == ANY)
            MPI_Request_get_status_any(2, requests, indices, &done, IGNORE);
        else
            MPI_Request_get_status_some(2, requests, &done, indices, MPI_STATUSES_IGNORE);
    }
    MPI_Waitall(2, requests, MPI_STATUSES_IGNORE);
}

#define COMM_ATTACH MPI_Comm_attach_buffer(WORLD, attached, sizeof attached)
#define COMM_DETACH MPI_Comm_detach_buffer(WORLD, &(void *){0}, &(int){0})

/* clang-format off */
#define NEWEST_CASES(X) \
    X(status_all, polling_wait, , peek(ALL)) \
    X(status_any, polling_wait, , peek(ANY)) \
    X(status_some, polling_wait, , peek(SOME)) \
    X(flush, buffer_detach_wait, ATTACH, send_buffered(); MPI_Buffer_flush(); DETACH) \
    X(iflush, latereceiver, ATTACH, send_buffered(); MPI_Buffer_iflush(&request); finish(); DETACH) \
    X(comm_flush, buffer_detach_wait, COMM_ATTACH, send_buffered(); MPI_Comm_flush_buffer(WORLD); COMM_DETACH) \
    X(comm_iflush, latereceiver, COMM_ATTACH, send_buffered(); MPI_Comm_iflush_buffer(WORLD, &request); finish(); COMM_DETACH) \
    X(comm_detach, buffer_detach_wait, COMM_ATTACH, send_buffered(); COMM_DETACH)
/* clang-format on */
#else
#define NEWEST_CASES(X)
#endif

#define CASES(X) PERSISTENT_CASES(X) NEWER_CASES(X) LARGE_CASES(X) NEWEST_CASES(X)

#define DEFINE(name, metric, before, after)        \
    CASE name(void)                                \
    {                                              \
        before;                                    \
        late();                                    \
        after;                                     \
        if (rank == 0)                             \
            printf("%s mpi_%s\n", #name, #metric); \
    }
CASES(DEFINE)

int main(int argc, char **argv)
{
    start(MPI_THREAD_SINGLE);
    CHECK(argc > 1 && ranks == 2);
    milliseconds = atoi(argv[1]);
    other = 1 - rank;
    MPI_Cart_create(WORLD, 1, &ranks, (int[]){0}, 0, &ring);
#define RUN(name, metric, before, after)           \
    if (argc < 3 || strcmp(argv[2], #name) == 0) { \
        MPI_Barrier(WORLD);                        \
        name();                                    \
    }
    CASES(RUN)
    MPI_Comm_free(&ring);
    return MPI_Finalize();
}
