/* stepper STEPS [hang|crash|spike]: in each step rank 0 works for 2 ms and the others for 1 ms, all
 * make many tiny calls, and they meet. Then rank 0 crashes, or two ranks wait for each other. A
 * spike is one long step of rank 1. */
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#define FUNCTION __attribute__((noinline)) void

FUNCTION tiny(void)
{
    __asm__ volatile("");
}

FUNCTION solve(int rank)
{
    nanosleep(&(struct timespec){0, rank == 0 ? 2000000 : 1000000}, NULL);
}

FUNCTION exchange(int rank, int ranks, int step)
{
    double out[4] = {0}, in[4];
    MPI_Request requests[2];
    MPI_Status statuses[2];
    MPI_Irecv(in, 4, MPI_DOUBLE, (rank + ranks - 1) % ranks, step, MPI_COMM_WORLD, &requests[0]);
    MPI_Isend(out, 4, MPI_DOUBLE, (rank + 1) % ranks, step, MPI_COMM_WORLD, &requests[1]);
    MPI_Waitall(2, requests, statuses);
}

FUNCTION hang(int rank)
{
    int value;
    puts("blocking");
    fflush(stdout);
    MPI_Recv(&value, 1, MPI_INT, !rank, 7, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
}

FUNCTION refine(void)
{
    for (int i = 0; i < 3000; i++) {
        tiny();
        nanosleep(&(struct timespec){0, 400000}, NULL);
    }
}

FUNCTION doomed(void)
{
    abort();
}

int main(int argc, char **argv)
{
    int rank, ranks, steps = (int)strtol(argv[1], NULL, 10);
    const char *ending = argc > 2 ? argv[2] : "";
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);
    for (int step = 0; step < steps; step++) {
        double value = step, sum;
        for (int i = 0; i < 200; i++)
            tiny();
        solve(rank);
        if (strcmp(ending, "spike") == 0 && rank == 1 && step == steps / 2 - 1)
            refine();
        MPI_Allreduce(&value, &sum, 1, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
        exchange(rank, ranks, step);
    }
    if (strcmp(ending, "hang") == 0)
        hang(rank);
    if (strcmp(ending, "crash") == 0 && rank == 0)
        doomed();
    MPI_Barrier(MPI_COMM_WORLD);
    MPI_Finalize();
    return 0;
}
