/* The exchange over MPI: a plugin, built once for each MPI. */
#include "analyzer/share/join.h"

#include "common/clock.h"

#include <mpi.h>
#include <sched.h>
#include <sys/prctl.h>
#include <time.h>

enum { LARGEST_MESSAGE = 1 << 30, POLLS_AT_ONCE = 8, POLLS_BEFORE_SLEEP = 500 };
enum {
    SHORT_NAP = 10000,
    LONG_NAP = 200000,
    LOST_SLICE = 500000,
    CROWDED_SPELL = 50000000
}; /* ns */
enum { SINGLE_TAG, SWAP_TAG, CELL_TAG };
enum { FEW_MEMBERS = 16 };

static MPI_Comm members;
static int member_count;
static MPI_Request *requests; /* two for each member */

/* MPI spins while it waits, which would take cores from the processes that still have work.
 * Yielding is the quickest way to pass a core on. But where other programs compete, it gives them a
 * whole time slice, while a process that wakes from sleep comes before them. */
static void idle(unsigned polls)
{
    static uint64_t crowded_until;
    uint64_t before = instr_monotonic_nanoseconds();
    if (polls >= POLLS_BEFORE_SLEEP || before < crowded_until) {
        nanosleep(&(struct timespec){.tv_nsec = polls < POLLS_BEFORE_SLEEP ? SHORT_NAP : LONG_NAP},
                  NULL);
        return;
    }
    sched_yield();
    if (instr_monotonic_nanoseconds() - before > LOST_SLICE)
        crowded_until = instr_monotonic_nanoseconds() + CROWDED_SPELL;
}

static void await(int count)
{
    for (unsigned polls = 0; count > 0;) {
        int is_done;
        MPI_Test(&requests[count - 1], &is_done, MPI_STATUS_IGNORE);
        if (is_done)
            count--;
        else if (++polls > POLLS_AT_ONCE)
            idle(polls);
    }
}

static int next_part(size_t done, size_t size)
{
    return size - done < LARGEST_MESSAGE ? (int)(size - done) : LARGEST_MESSAGE;
}

static void send_bytes(int to, const void *bytes, size_t size)
{
    for (size_t done = 0; done < size; done += LARGEST_MESSAGE) {
        MPI_Isend((const char *)bytes + done, next_part(done, size), MPI_BYTE, to, SINGLE_TAG,
                  members, requests);
        await(1);
    }
}

static void receive_bytes(int from, void *bytes, size_t size)
{
    for (size_t done = 0; done < size; done += LARGEST_MESSAGE) {
        MPI_Irecv((char *)bytes + done, next_part(done, size), MPI_BYTE, from, SINGLE_TAG, members,
                  requests);
        await(1);
    }
}

static void broadcast(int from, void *bytes, size_t size)
{
    for (size_t done = 0; done < size; done += LARGEST_MESSAGE) {
        MPI_Ibcast((char *)bytes + done, next_part(done, size), MPI_BYTE, from, members, requests);
        await(1);
    }
}

/* Among a few, plain messages take half as long as the collective. */
static void transpose(const void *out, void *in, size_t cell_size)
{
    int size = (int)cell_size, count = 0;
    if (member_count > FEW_MEMBERS) {
        MPI_Ialltoall(out, size, MPI_BYTE, in, size, MPI_BYTE, members, &requests[count++]);
    } else {
        for (int i = 0; i < member_count; i++) {
            size_t cell = (size_t)i * cell_size;
            MPI_Irecv((char *)in + cell, size, MPI_BYTE, i, CELL_TAG, members, &requests[count++]);
            MPI_Isend((const char *)out + cell, size, MPI_BYTE, i, CELL_TAG, members,
                      &requests[count++]);
        }
    }
    await(count);
}

static void swap(const struct exchange_part *out, const struct exchange_part *in)
{
    for (size_t done = 0;; done += LARGEST_MESSAGE) {
        int count = 0;
        for (int i = 0; i < member_count; i++)
            if (in[i].size > done)
                MPI_Irecv((char *)in[i].bytes + done, next_part(done, in[i].size), MPI_BYTE, i,
                          SWAP_TAG, members, &requests[count++]);
        for (int i = 0; i < member_count; i++)
            if (out[i].size > done)
                MPI_Isend((char *)out[i].bytes + done, next_part(done, out[i].size), MPI_BYTE, i,
                          SWAP_TAG, members, &requests[count++]);
        if (count == 0)
            return;
        await(count);
    }
}

static void narrow(struct exchange *exchange, int size)
{
    MPI_Comm_split(members, exchange->rank < size ? 0 : MPI_UNDEFINED, exchange->rank, &members);
    exchange->size = member_count = size;
}

/* Those that were left out wait here, where they do not spin. */
static void close_exchange(void)
{
    MPI_Ibarrier(MPI_COMM_WORLD, requests);
    await(1);
    free((void *)requests);
    MPI_Finalize();
}

__attribute__((visibility("default"))) exchange_open_function instr_exchange_open;

void instr_exchange_open(struct exchange *exchange)
{
    int provided;
    setenv("OMPI_MCA_mpi_yield_when_idle", "0", true); /* see idle() */
    prctl(PR_SET_TIMERSLACK, SHORT_NAP / 10);
    MPI_Init_thread(NULL, NULL, MPI_THREAD_FUNNELED, &provided);
    *exchange = (struct exchange){.send = send_bytes,
                                  .receive = receive_bytes,
                                  .broadcast = broadcast,
                                  .transpose = transpose,
                                  .swap = swap,
                                  .narrow = narrow,
                                  .close = close_exchange};
    members = MPI_COMM_WORLD;
    MPI_Comm_rank(members, &exchange->rank);
    MPI_Comm_size(members, &exchange->size);
    member_count = exchange->size;
    requests = (MPI_Request *)calloc(2 * (size_t)member_count, sizeof(MPI_Request));
    if (!requests)
        MPI_Abort(members, INSTR_EXIT_FAILURE);
}
