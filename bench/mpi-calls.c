/* Times MPI calls plain and through each wrapper, in short alternating turns of one run, since
 * latency differs more between runs than between wrappers. Prints medians in nanoseconds.
 *
 *     mpi-calls ping-pong TRIPS      two ranks; plain, and what the floor and the adapter add
 *     mpi-calls requests COUNT       one rank; plain and added, per request, with COUNT open
 *     mpi-calls polls                one rank; plain and added, per MPI_Test that fails
 */
#include "measurement/api/clock.h"

#include <dlfcn.h>
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { ALL_TRIPS = 600000, MOST_TURNS = 2000 };
enum { REQUEST_TURNS = 11, REQUESTS_PER_TURN = 100000, POLLS = 10000 };

struct calls {
    __typeof__(&MPI_Send) send;
    __typeof__(&MPI_Recv) receive;
    __typeof__(&MPI_Irecv) post;
    __typeof__(&MPI_Wait) wait;
    __typeof__(&MPI_Test) test;
};

static struct calls calls_of(void *library)
{
    return (struct calls){dlsym(library, "MPI_Send"), dlsym(library, "MPI_Recv"),
                          dlsym(library, "MPI_Irecv"), dlsym(library, "MPI_Wait"),
                          dlsym(library, "MPI_Test")};
}

/* The library's own functions. Under their PMPI names we would reach the adapter too. */
static struct calls plain;

/* The floor is the least that a tracing wrapper can do: read the clock before and after. */
static volatile uint64_t entered, left;

static int floor_send(const void *buffer, int count, MPI_Datatype type, int dest, int tag,
                      MPI_Comm comm)
{
    entered = instr_clock_read_counter();
    int result = plain.send(buffer, count, type, dest, tag, comm);
    left = instr_clock_read_counter();
    return result;
}

static int floor_receive(void *buffer, int count, MPI_Datatype type, int source, int tag,
                         MPI_Comm comm, MPI_Status *status)
{
    entered = instr_clock_read_counter();
    int result = plain.receive(buffer, count, type, source, tag, comm, status);
    left = instr_clock_read_counter();
    return result;
}

static int compare(const void *a, const void *b)
{
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

static double median_ns(double *seconds, int count)
{
    qsort(seconds, (size_t)count, sizeof *seconds, compare);
    return 1e9 * seconds[count / 2];
}

/* The time of one message, one way. */
__attribute__((noinline)) static double ping_pong(const struct calls *calls, int rank, int trips)
{
    double value = 0;
    double start = MPI_Wtime();
    for (int i = 0; i < trips; i++) {
        if (rank == 0)
            calls->send(&value, 1, MPI_DOUBLE, 1, 0, MPI_COMM_WORLD);
        calls->receive(&value, 1, MPI_DOUBLE, 1 - rank, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
        if (rank == 1)
            calls->send(&value, 1, MPI_DOUBLE, 0, 0, MPI_COMM_WORLD);
    }
    return (MPI_Wtime() - start) / (2 * trips);
}

static void compare_ping_pong(const struct calls *ours, int trips)
{
    int turns = ALL_TRIPS / trips;
    struct calls floor = {.send = floor_send, .receive = floor_receive};
    static double base[MOST_TURNS], floor_adds[MOST_TURNS], we_add[MOST_TURNS];
    int rank = 0;
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    for (int turn = 0; turn < turns; turn++) {
        base[turn] = ping_pong(&plain, rank, trips);
        floor_adds[turn] = ping_pong(&floor, rank, trips) - base[turn];
        we_add[turn] = ping_pong(ours, rank, trips) - base[turn];
    }
    if (rank == 0)
        printf("%f %f %f\n", median_ns(base, turns), median_ns(floor_adds, turns),
               median_ns(we_add, turns));
}

/* Posts `count` receives, satisfies them, and completes them in a scattered order. */
static double requests(const struct calls *calls, int count)
{
    static MPI_Request open[REQUESTS_PER_TURN];
    double seconds = 0;
    int rounds = REQUESTS_PER_TURN / count;
    for (int round = 0; round < rounds; round++) {
        seconds -= MPI_Wtime();
        for (int i = 0; i < count; i++)
            calls->post(NULL, 0, MPI_INT, 0, 0, MPI_COMM_WORLD, &open[i]);
        seconds += MPI_Wtime();
        for (int i = 0; i < count; i++)
            plain.send(NULL, 0, MPI_INT, 0, 0, MPI_COMM_WORLD);
        seconds -= MPI_Wtime();
        for (long i = 0; i < count; i++)
            calls->wait(&open[i * 7919 % count], MPI_STATUS_IGNORE); /* a prime */
        seconds += MPI_Wtime();
    }
    return seconds / (rounds * count);
}

static double polls(const struct calls *calls, int count)
{
    MPI_Request request;
    int flag = 0;
    calls->post(NULL, 0, MPI_INT, 0, 0, MPI_COMM_WORLD, &request);
    double start = MPI_Wtime();
    for (int i = 0; i < count; i++)
        calls->test(&request, &flag, MPI_STATUS_IGNORE);
    double seconds = MPI_Wtime() - start;
    plain.send(NULL, 0, MPI_INT, 0, 0, MPI_COMM_WORLD);
    calls->wait(&request, MPI_STATUS_IGNORE);
    return seconds / count;
}

static void compare_alone(double (*measure)(const struct calls *, int), const struct calls *ours,
                          int count)
{
    double base[REQUEST_TURNS];
    double added[REQUEST_TURNS];
    for (int turn = 0; turn < REQUEST_TURNS; turn++) {
        base[turn] = measure(&plain, count);
        added[turn] = measure(ours, count) - base[turn];
    }
    printf("%f %f\n", median_ns(base, REQUEST_TURNS), median_ns(added, REQUEST_TURNS));
}

int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    Dl_info library;
    dladdr(dlsym(RTLD_DEFAULT, "PMPI_Comm_rank"), &library);
    plain = calls_of(dlopen(library.dli_fname, RTLD_NOW));
    struct calls ours = calls_of(RTLD_DEFAULT);

    long count = argc == 3 ? strtol(argv[2], NULL, 10) : 0;
    if (count >= ALL_TRIPS / MOST_TURNS && count <= ALL_TRIPS && strcmp(argv[1], "ping-pong") == 0)
        compare_ping_pong(&ours, (int)count);
    else if (count > 0 && count <= REQUESTS_PER_TURN && strcmp(argv[1], "requests") == 0)
        compare_alone(requests, &ours, (int)count);
    else
        compare_alone(polls, &ours, POLLS);
    MPI_Finalize();
    return 0;
}
