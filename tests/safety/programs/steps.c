/* steps FATE: an MPI job that takes steps of 20 ms. After ten of them it makes the file `ready`,
 * and then goes on until the file `stop` appears; or with "hang" deadlocks, with "poll"
 * does so in a loop of tests, and with "abort" aborts. Each rank keeps its id in pid.RANK, and adds
 * a line with the time of each step to steps.RANK. */
#include <mpi.h>
#include <stdio.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

static FILE *own_file(const char *stem, int rank)
{
    char name[32];
    snprintf(name, sizeof name, "%s.%d", stem, rank);
    return fopen(name, "w");
}

static __attribute__((noinline)) int step(FILE *log)
{
    usleep(20000);
    int stops = access("stop", F_OK) == 0;
    MPI_Allreduce(MPI_IN_PLACE, &stops, 1, MPI_INT, MPI_MAX, MPI_COMM_WORLD);
    struct timespec now;
    clock_gettime(CLOCK_REALTIME, &now);
    fprintf(log, "%lld.%09ld\n", (long long)now.tv_sec, now.tv_nsec);
    fflush(log);
    return stops;
}

static __attribute__((noinline)) void hang(int rank, int size)
{
    int value;
    MPI_Recv(&value, 1, MPI_INT, (rank + 1) % size, 7, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    _exit(value);
}

static __attribute__((noinline)) void spin(int rank, int size)
{
    int value, is_done = 0;
    MPI_Request request;
    MPI_Irecv(&value, 1, MPI_INT, (rank + 1) % size, 7, MPI_COMM_WORLD, &request);
    for (; !is_done; usleep(100))
        MPI_Test(&request, &is_done, MPI_STATUS_IGNORE);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
}

int main(int count, char **arguments)
{
    int rank, size;
    MPI_Init(&count, &arguments);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    FILE *log = own_file("steps", rank), *id = own_file("pid", rank);
    if (!log || !id || count < 2)
        _exit(2);
    fprintf(id, "%d\n", getpid());
    fclose(id);

    for (int i = 0; i < 10; i++)
        step(log);
    FILE *ready = rank == 0 ? fopen("ready", "w") : NULL;
    if (ready)
        fclose(ready);
    if (strcmp(arguments[1], "abort") == 0 && rank == 0) {
        usleep(1500000);
        MPI_Abort(MPI_COMM_WORLD, 3);
    }
    if (strcmp(arguments[1], "poll") == 0)
        spin(rank, size);
    if (strcmp(arguments[1], "run") != 0)
        hang(rank, size);
    while (!step(log)) {
    }
    fclose(log);
    return MPI_Finalize();
}
