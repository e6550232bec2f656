/* planted serial|halo|alltoall [MILLISECONDS]: after a set-up, each step shares out so much work,
 * and then does one thing that does not scale. All work is sleep. */
#include <mpi.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#define FUNCTION __attribute__((noinline)) void

enum { STEPS = 5, MOST_RANKS = 256 };

static int rank, ranks;
static double unit;

static inline __attribute__((always_inline)) void work(double units)
{
    long long nanoseconds = (long long)(units * unit * 1e6);
    nanosleep(&(struct timespec){nanoseconds / 1000000000, nanoseconds % 1000000000}, NULL);
}

/* Open MPI calls this while it waits. Asleep, the ranks need no core each. */
int sched_yield(void);
__attribute__((no_instrument_function)) int sched_yield(void)
{
    return nanosleep(&(struct timespec){0, 500000}, NULL);
}

FUNCTION read_input(void)
{
    work(rank == 0 ? 0.5 : 0);
}

FUNCTION solve(void)
{
    work(1.0 / ranks);
}

FUNCTION serial(void)
{
    work(rank == 0 ? 0.1 : 0);
}

/* Each rank passes its halo on only when it has its neighbour's. */
FUNCTION halo(void)
{
    int value = 0;
    if (rank > 0)
        MPI_Recv(&value, 1, MPI_INT, rank - 1, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    work(0.004);
    if (rank + 1 < ranks)
        MPI_Send(&value, 1, MPI_INT, rank + 1, 0, MPI_COMM_WORLD);
}

/* It packs something for every other rank. */
FUNCTION alltoall(void)
{
    int out[MOST_RANKS] = {0}, in[MOST_RANKS];
    work(0.004 * ranks);
    MPI_Alltoall(out, 1, MPI_INT, in, 1, MPI_INT, MPI_COMM_WORLD);
}

int main(int argc, char **argv)
{
    unit = argc > 2 ? strtod(argv[2], NULL) : 800;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);
    read_input();
    MPI_Barrier(MPI_COMM_WORLD);
    for (int step = 0; step < STEPS; step++) {
        solve();
        if (strcmp(argv[1], "serial") == 0)
            serial();
        else if (strcmp(argv[1], "halo") == 0)
            halo();
        else
            alltoall();
        MPI_Allreduce(MPI_IN_PLACE, &step, 1, MPI_INT, MPI_MAX, MPI_COMM_WORLD);
    }
    MPI_Finalize();
    return 0;
}
