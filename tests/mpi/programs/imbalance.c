/* imbalance MILLISECONDS STEPS [even]: meets one imbalance through each call that can wait for
 * another rank. In each step one rank works that long, or all share the work. Needs 3 ranks or
 * more, and prints how long each case took. */
#include "common.h"

enum { LARGE = 1 << 18, MOST_RANKS = 16 };

static int milliseconds, steps, step, is_even, next, previous;
static char *out, *in;
static MPI_Comm made, ring, graph, half, bridge;
static MPI_Group everyone;
static MPI_File file, other_file;
static MPI_Win window;
static MPI_Request request, exchange[2];
static MPI_Info hints;

__attribute__((noinline)) static void work(void)
{
    int late = 1 + step % (ranks - 1);
    usleep(is_even ? 1000 * milliseconds / ranks : rank == late ? 1000 * milliseconds : 1);
}

static void finish(void)
{
    MPI_Wait(&request, IGNORE);
}

static void poll_for_it(void)
{
    for (int is_done = 0; !is_done;)
        MPI_Test(&request, &is_done, IGNORE);
}

static void open_file(MPI_File *handle, const char *name)
{
    CHECK(MPI_File_open(WORLD, name, MPI_MODE_CREATE | MPI_MODE_RDWR, MPI_INFO_NULL, handle) == 0);
}

static void create_bridge(MPI_Comm *comm)
{
    MPI_Intercomm_create(half, 0, WORLD, 1 - rank % 2, 5, comm);
}

static void send_buffered(void)
{
    static char buffer[LARGE + MPI_BSEND_OVERHEAD];
    void *address;
    int size;
    MPI_Buffer_attach(buffer, sizeof buffer);
    if (rank == 0) {
        MPI_Bsend(out, LARGE, MPI_CHAR, 1 + step % (ranks - 1), 0, WORLD);
    } else if (rank == 1 + step % (ranks - 1)) {
        MPI_Recv(in, LARGE, MPI_CHAR, 0, 0, WORLD, IGNORE);
    }
    MPI_Buffer_detach(&address, &size);
}

static void post_exchange(void)
{
    MPI_Irecv(in, LARGE, MPI_CHAR, previous, 0, WORLD, &exchange[0]);
    MPI_Isend(out, LARGE, MPI_CHAR, next, 0, WORLD, &exchange[1]);
}

static void probe_matched(void)
{
    MPI_Message message;
    MPI_Isend(out, 1, MPI_CHAR, next, 0, WORLD, &request);
    MPI_Mprobe(previous, 0, WORLD, &message, IGNORE);
    MPI_Mrecv(in, 1, MPI_CHAR, &message, IGNORE);
    finish();
}

#define AT ((MPI_Offset)rank * 64)
#define BLOCK out, 64, MPI_CHAR
#define ONE(value) \
    (const int[])  \
    {              \
        value      \
    }
#define UNDO (void)(made == MPI_COMM_NULL || MPI_Comm_free(&made))

/* X(name, before the work, after it) */
/* clang-format off */
#define CASES(X) \
    X(comm_dup, , MPI_Comm_dup(WORLD, &made); UNDO) \
    X(comm_dup_with_info, , MPI_Comm_dup_with_info(WORLD, hints, &made); UNDO) \
    X(comm_idup, , MPI_Comm_idup(WORLD, &made, &request); finish(); UNDO) \
    X(comm_split, , MPI_Comm_split(WORLD, rank ? 1 : MPI_UNDEFINED, 0, &made); UNDO) \
    X(comm_split_type, , MPI_Comm_split_type(WORLD, MPI_COMM_TYPE_SHARED, 0, hints, &made); UNDO) \
    X(comm_create, , MPI_Comm_create(WORLD, everyone, &made); UNDO) \
    X(comm_create_group, , MPI_Comm_create_group(WORLD, everyone, 3, &made); UNDO) \
    X(comm_free, MPI_Comm_dup(WORLD, &made), UNDO) \
    X(comm_disconnect, MPI_Comm_dup(WORLD, &made), MPI_Comm_disconnect(&made)) \
    X(comm_set_info, , MPI_Comm_set_info(ring, hints)) \
    X(cart_create, , MPI_Cart_create(WORLD, 1, ONE(2), ONE(0), 0, &made); UNDO) \
    X(cart_sub, , MPI_Cart_sub(ring, ONE(1), &made); UNDO) \
    X(graph_create, , MPI_Graph_create(WORLD, 1, ONE(1), ONE(0), 0, &made); UNDO) \
    X(dist_graph_create, , MPI_Dist_graph_create(WORLD, 1, &rank, ONE(1), &next, ONE(1), hints, 0, &made); UNDO) \
    X(dist_graph_adjacent, , MPI_Dist_graph_create_adjacent(WORLD, 1, &previous, ONE(1), 1, &next, ONE(1), hints, 0, &made); UNDO) \
    X(intercomm_create, , create_bridge(&made); UNDO) \
    X(intercomm_dup, , MPI_Comm_dup(bridge, &made); UNDO) \
    X(intercomm_merge, , MPI_Intercomm_merge(bridge, rank % 2, &made); UNDO) \
    X(file_open, , open_file(&other_file, "other"); MPI_File_close(&other_file)) \
    X(file_missing, , MPI_File_open(WORLD, "none", MPI_MODE_RDONLY, hints, &other_file)) \
    X(file_close, open_file(&other_file, "other"), MPI_File_close(&other_file)) \
    X(file_set_view, , MPI_File_set_view(file, 0, MPI_CHAR, MPI_CHAR, "native", hints)) \
    X(file_set_size, , MPI_File_set_size(file, 4096)) \
    X(file_set_info, , MPI_File_set_info(file, hints)) \
    X(file_set_atomicity, , MPI_File_set_atomicity(file, 0)) \
    X(file_sync, , MPI_File_sync(file)) \
    X(file_seek_shared, , MPI_File_seek_shared(file, 0, MPI_SEEK_SET)) \
    X(write_all, , MPI_File_write_all(file, BLOCK, IGNORE)) \
    X(write_at_all, , MPI_File_write_at_all(file, AT, BLOCK, IGNORE)) \
    X(read_at_all, , MPI_File_read_at_all(file, AT, BLOCK, IGNORE)) \
    X(write_ordered, , MPI_File_write_ordered(file, BLOCK, IGNORE)) \
    X(read_ordered, , MPI_File_read_ordered(file, BLOCK, IGNORE)) \
    X(write_split, , MPI_File_write_at_all_begin(file, AT, BLOCK); MPI_File_write_at_all_end(file, out, IGNORE)) \
    X(ordered_split, , MPI_File_write_ordered_begin(file, BLOCK); MPI_File_write_ordered_end(file, out, IGNORE)) \
    X(iwrite_at_all, , MPI_File_iwrite_at_all(file, AT, BLOCK, &request); finish()) \
    X(iread_polled, , MPI_File_iread_at_all(file, AT, BLOCK, &request); poll_for_it()) \
    X(iwrite_overlapped, MPI_File_iwrite_at_all(file, AT, BLOCK, &request), finish()) \
    X(neighbor_ring, , MPI_Neighbor_allgather(BLOCK, in, 64, MPI_CHAR, ring)) \
    X(neighbor_graph, , MPI_Neighbor_alltoall(out, LARGE, MPI_CHAR, in, LARGE, MPI_CHAR, graph)) \
    X(ineighbor, , MPI_Ineighbor_alltoall(BLOCK, in, 64, MPI_CHAR, ring, &request); finish()) \
    X(large_bcast, , MPI_Bcast(in, LARGE, MPI_CHAR, 0, WORLD)) \
    X(large_scatter, , MPI_Scatter(out, LARGE, MPI_CHAR, in, LARGE, MPI_CHAR, 0, WORLD)) \
    X(large_gather, , MPI_Gather(out, LARGE, MPI_CHAR, in, LARGE, MPI_CHAR, 1, WORLD)) \
    X(large_scan, , MPI_Scan(out, in, LARGE, MPI_BYTE, MPI_BOR, WORLD)) \
    X(large_sendrecv, , MPI_Sendrecv(out, LARGE, MPI_CHAR, next, 0, in, LARGE, MPI_CHAR, previous, 0, WORLD, IGNORE)) \
    X(overlapped, MPI_Iallreduce(out, in, LARGE, MPI_BYTE, MPI_BOR, WORLD, &request), finish()) \
    X(overlapped_messages, post_exchange(), MPI_Waitall(2, exchange, MPI_STATUSES_IGNORE)) \
    X(buffer_detach, , send_buffered()) \
    X(mprobe, , probe_matched()) \
    X(win_set_info, , MPI_Win_set_info(window, hints)) \
    X(win_fence, , MPI_Win_fence(0, window)) \
    X(file_preallocate, , MPI_File_preallocate(file, 8192)) /* Open MPI 4.1 then fails a broadcast */
/* clang-format on */

#define DEFINE(name, before, after)                        \
    CASE name(void)                                        \
    {                                                      \
        double began = MPI_Wtime();                        \
        for (step = 0; step < steps; step++) {             \
            before;                                        \
            work();                                        \
            after;                                         \
        }                                                  \
        MPI_Barrier(WORLD);                                \
        if (rank == 0)                                     \
            printf("%s %f\n", #name, MPI_Wtime() - began); \
    }
CASES(DEFINE)

int main(int argc, char **argv)
{
    start(MPI_THREAD_SINGLE);
    CHECK(argc > 2 && ranks > 2 && ranks <= MOST_RANKS);
    milliseconds = atoi(argv[1]);
    steps = atoi(argv[2]);
    is_even = argc > 3;
    next = (rank + 1) % ranks;
    previous = (rank + ranks - 1) % ranks;
    out = calloc(MOST_RANKS, LARGE);
    in = calloc(MOST_RANKS, LARGE);
    MPI_Info_create(&hints);
    MPI_Comm_group(WORLD, &everyone);
    MPI_Cart_create(WORLD, 1, &ranks, ONE(1), 0, &ring);
    MPI_Dist_graph_create_adjacent(WORLD, 1, &previous, ONE(1), 1, &next, ONE(1), hints, 0, &graph);
    MPI_Comm_split(WORLD, rank % 2, 0, &half);
    create_bridge(&bridge);
    void *base;
    MPI_Win_allocate(64, 1, hints, WORLD, &base, &window);
    open_file(&file, "file");
    MPI_Barrier(WORLD);
#define RUN(name, before, after) name();
    CASES(RUN)
    MPI_File_close(&file);
    MPI_Win_free(&window);
    return MPI_Finalize();
}
