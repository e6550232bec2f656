/* The exchange over MPI: a plugin, built once for each MPI. */
#include "analyzer/share/exchange.h"

#include <mpi.h>
#include <time.h>

enum { LARGEST_MESSAGE = 1 << 30, POLLS_BEFORE_SLEEP = 200 };

/* MPI spins while it waits, which would take cores from the processes that are still scanning. */
static void await(MPI_Request *request)
{
    int is_done = 0;
    for (unsigned polls = 0;; polls++) {
        MPI_Test(request, &is_done, MPI_STATUS_IGNORE);
        if (is_done)
            return;
        if (polls >= POLLS_BEFORE_SLEEP)
            nanosleep(&(struct timespec){.tv_nsec = 50000}, NULL);
    }
}

static int next_part(size_t done, size_t size)
{
    return size - done < LARGEST_MESSAGE ? (int)(size - done) : LARGEST_MESSAGE;
}

static void send_bytes(int to, const void *bytes, size_t size)
{
    for (size_t done = 0; done < size; done += LARGEST_MESSAGE) {
        MPI_Request request;
        MPI_Isend((const char *)bytes + done, next_part(done, size), MPI_BYTE, to, 0,
                  MPI_COMM_WORLD, &request);
        await(&request);
    }
}

static void receive_bytes(int from, void *bytes, size_t size)
{
    for (size_t done = 0; done < size; done += LARGEST_MESSAGE) {
        MPI_Request request;
        MPI_Irecv((char *)bytes + done, next_part(done, size), MPI_BYTE, from, 0, MPI_COMM_WORLD,
                  &request);
        await(&request);
    }
}

static void close_exchange(void)
{
    MPI_Finalize();
}

__attribute__((visibility("default"))) exchange_open_function instr_exchange_open;

void instr_exchange_open(struct exchange *exchange)
{
    int provided;
    MPI_Init_thread(NULL, NULL, MPI_THREAD_FUNNELED, &provided);
    *exchange =
        (struct exchange){.send = send_bytes, .receive = receive_bytes, .close = close_exchange};
    MPI_Comm_rank(MPI_COMM_WORLD, &exchange->rank);
    MPI_Comm_size(MPI_COMM_WORLD, &exchange->size);
}
