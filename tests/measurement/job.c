/* Two ranks exchange messages and fork threads. Rank 1 then ends as the argument says, while rank 0
 * waits for it. */
#include <mpi.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static volatile int sink;

static __attribute__((noinline)) void work(void)
{
    for (int i = 0; i < 20000; i++)
        sink = i;
}

static __attribute__((noinline)) void step(int rank)
{
    double out[16] = {0}, in[16];
#pragma omp parallel num_threads(2)
    work();
    MPI_Sendrecv(out, 16, MPI_DOUBLE, 1 - rank, 0, in, 16, MPI_DOUBLE, 1 - rank, 0, MPI_COMM_WORLD,
                 MPI_STATUS_IGNORE);
    MPI_Allreduce(out, in, 4, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
}

static __attribute__((noinline)) void end_badly(const char *way)
{
    usleep(300000);
    if (strcmp(way, "abort") == 0)
        MPI_Abort(MPI_COMM_WORLD, 3);
    if (strcmp(way, "segv") == 0)
        raise(SIGSEGV);
    if (strcmp(way, "kill") == 0)
        raise(SIGKILL);
    if (strcmp(way, "error") == 0)
        MPI_Send(way, 1, MPI_CHAR, 9, 0, MPI_COMM_WORLD);
    exit(4);
}

static void finalize(void)
{
    MPI_Barrier(MPI_COMM_WORLD);
    MPI_Finalize();
}

int main(int count, char **arguments)
{
    int rank, provided;
    MPI_Init_thread(&count, &arguments, MPI_THREAD_FUNNELED, &provided);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    for (int i = 0; i < 20; i++)
        step(rank);
    if (count > 1 && rank == 1)
        end_badly(arguments[1]);
    return atexit(finalize);
}
