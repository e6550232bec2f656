/* Polling through functions of the program's own, in scenes chosen by the first argument. */
#include "common.h"

#include <pthread.h>
#include <signal.h>

enum { ROUNDS = 100000, THREADS = 2, LATE_MICROSECONDS = 300000 };

static _Thread_local int value, is_done;
static _Thread_local volatile long sink;

CASE test(MPI_Request *request)
{
    CHECK(MPI_Test(request, &is_done, IGNORE) == MPI_SUCCESS);
}

CASE progress(MPI_Request *request)
{
    test(request);
    sink++;
}

CASE peek(void)
{
    int flag = 0;
    CHECK(MPI_Iprobe(0, 99, MPI_COMM_SELF, &flag, IGNORE) == MPI_SUCCESS);
}

CASE chore(void)
{
    for (int i = 0; i < 10; i++)
        sink++;
}

CASE nap(int microseconds)
{
    usleep(microseconds);
    sink++;
}

CASE counted(int tag)
{
    MPI_Request request, none = MPI_REQUEST_NULL;
    MPI_Irecv(&value, 1, MPI_INT, 0, tag, MPI_COMM_SELF, &request);
    for (int i = 0; i < ROUNDS; i++) {
        progress(&request);
        chore();
        MPI_Wait(&none, IGNORE);
        if (i % 4 == 0)
            peek();
        if (i == ROUNDS / 2)
            nap(20000);
    }
    MPI_Send(&rank, 1, MPI_INT, 0, tag, MPI_COMM_SELF);
    progress(&request);
    CHECK(is_done);
}

static void *count_on_thread(void *tag)
{
    counted((int)(long)tag);
    return NULL;
}

CASE threads(void)
{
    pthread_t workers[THREADS];
    for (long i = 0; i < THREADS; i++)
        pthread_create(&workers[i], NULL, count_on_thread, (void *)i);
    for (int i = 0; i < THREADS; i++)
        pthread_join(workers[i], NULL);
}

CASE late(void)
{
    MPI_Request request;
    MPI_Barrier(WORLD);
    if (rank == 1) {
        nap(LATE_MICROSECONDS);
        MPI_Send(&value, 1, MPI_INT, 0, 0, WORLD);
        return;
    }
    MPI_Irecv(&value, 1, MPI_INT, 1, 0, WORLD, &request);
    while (!is_done) {
        peek();
        progress(&request);
    }
}

CASE perish(void)
{
    raise(SIGKILL);
    sink++;
}

/* Dies in a function that it calls straight after its last poll. */
CASE killed(void)
{
    for (int i = 0; i < ROUNDS; i++)
        peek();
    perish();
    sink++;
}

CASE reduce(void)
{
    MPI_Allreduce(&rank, &value, 1, MPI_INT, MPI_SUM, WORLD);
    sink++;
}

/* Its callers never change, and the time between its calls is not theirs. */
CASE steady(void)
{
    for (int i = 0; i < 1000; i++) {
        reduce();
        if (i % 100 == 0)
            nap(5000);
    }
}

int main(int argc, char **argv)
{
    const char *name = argc > 1 ? argv[1] : "counted";
    start(strcmp(name, "threads") == 0 ? MPI_THREAD_MULTIPLE : MPI_THREAD_SINGLE);
    if (strcmp(name, "counted") == 0)
        counted(0);
    if (strcmp(name, "threads") == 0)
        threads();
    if (strcmp(name, "late") == 0)
        late();
    if (strcmp(name, "killed") == 0)
        killed();
    if (strcmp(name, "steady") == 0)
        steady();
    if (argc > 2)
        perish();
    MPI_Finalize();
    return 0;
}
