/* Small scenes, chosen by the first argument. */
#include "common.h"

#include <pthread.h>
#include <setjmp.h>

static int value;

CASE ring(void)
{
    int sum = 0;
    MPI_Sendrecv_replace(&value, 1, MPI_INT, (rank + 1) % ranks, 1, (rank + ranks - 1) % ranks, 1,
                         WORLD, IGNORE);
    MPI_Allreduce(&rank, &sum, 1, MPI_INT, MPI_SUM, WORLD);
    if (rank == 0)
        printf("sum %d\n", sum);
}

/* Prints how long the polls took, by the program's own clock. */
CASE polls(void)
{
    MPI_Request request;
    int flag = 0;
    MPI_Irecv(&value, 1, MPI_INT, 0, 1, MPI_COMM_SELF, &request);
    double start_time = MPI_Wtime();
    for (int i = 0; i < 1000000; i++) {
        MPI_Test(&request, &flag, IGNORE);
        if (i % 4 == 0)
            MPI_Iprobe(0, 2, MPI_COMM_SELF, &flag, IGNORE);
    }
    printf("%f\n", MPI_Wtime() - start_time);
    MPI_Send(&rank, 1, MPI_INT, 0, 1, MPI_COMM_SELF);
    MPI_Test(&request, &flag, IGNORE);
    CHECK(flag);
}

CASE two_sites(void)
{
    if (rank == 0) {
        MPI_Send(&value, 1, MPI_INT, 1, 1, WORLD);
        MPI_Send(&value, 1, MPI_INT, 1, 2, WORLD);
    } else {
        MPI_Recv(&value, 1, MPI_INT, 0, 1, WORLD, IGNORE); /* first site */
        MPI_Recv(&value, 1, MPI_INT, 0, 2, WORLD, IGNORE); /* second site */
    }
    value++;
}

/* The two paths reach one call site at one depth of the stack. */
CASE meet(void)
{
    MPI_Barrier(WORLD);
    value++;
}

CASE from_left(void)
{
    meet();
    value += 2;
}

CASE from_right(void)
{
    meet();
    value += 3;
}

CASE two_paths(void)
{
    two_sites();
    for (int i = 0; i < 3; i++) {
        from_left();
        from_right();
    }
    from_right();
}

CASE control(void)
{
    from_left();
    MPI_Pcontrol(0);
    from_left();
    from_right();
    MPI_Pcontrol(1);
    from_left();
}

/* NOLINTNEXTLINE(readability-non-const-parameter): MPI fixes the signature. */
static void give_up(MPI_Comm *comm, int *code, ...)
{
    (void)code;
    MPI_Abort(*comm, 7);
}

CASE aborting(void)
{
    MPI_Errhandler handler;
    MPI_Comm_create_errhandler(give_up, &handler);
    MPI_Comm_set_errhandler(WORLD, handler);
    ring();
    MPI_Barrier(WORLD);
    if (rank == 1)
        MPI_Send(&value, 1, MPI_INT, 99, 0, WORLD);
    MPI_Recv(&value, 1, MPI_INT, 1, 3, WORLD, IGNORE);
}

/* On three ranks, each of which says when it is about to block. */
CASE deadlock(void)
{
    MPI_Request request;
    if (rank == 1)
        MPI_Issend(&value, 1, MPI_INT, 2, 6, WORLD, &request);
    printf("blocking\n");
    fflush(stdout);
    if (rank == 0)
        MPI_Recv(&value, 1, MPI_INT, 1, 5, WORLD, IGNORE);
    else if (rank == 1)
        MPI_Wait(&request, IGNORE);
    else
        MPI_Barrier(WORLD);
    value++;
}

enum { THREADS = 3, ROUNDS = 200 };

static MPI_Request handed_over[THREADS];

static void *converse(void *argument)
{
    int tag = (int)(long)argument;
    int in = 0;
    MPI_Wait(&handed_over[tag], IGNORE);
    for (int round = 0; round < ROUNDS; round++) {
        MPI_Request requests[2];
        MPI_Irecv(&in, 1, MPI_INT, 0, tag, MPI_COMM_SELF, &requests[0]);
        MPI_Isend(&tag, 1, MPI_INT, 0, tag, MPI_COMM_SELF, &requests[1]);
        MPI_Waitall(2, requests, MPI_STATUSES_IGNORE);
        CHECK(in == tag);
    }
    return NULL;
}

CASE threads(void)
{
    static int values[THREADS];
    pthread_t workers[THREADS];
    for (long i = 0; i < THREADS; i++) {
        MPI_Irecv(&values[i], 1, MPI_INT, 1 - rank, 9, WORLD, &handed_over[i]);
        pthread_create(&workers[i], NULL, converse, (void *)i);
    }
    for (int i = 0; i < THREADS; i++)
        MPI_Send(&value, 1, MPI_INT, 1 - rank, 9, WORLD);
    for (int i = 0; i < THREADS; i++)
        pthread_join(workers[i], NULL);
}

static jmp_buf rescue;

/* NOLINTNEXTLINE(readability-non-const-parameter): MPI fixes the signature. */
static void jump_out(MPI_Comm *comm, int *code, ...)
{
    (void)comm;
    (void)code;
    longjmp(rescue, 1);
}

CASE jumping(void)
{
    MPI_Errhandler handler;
    MPI_Comm_create_errhandler(jump_out, &handler);
    MPI_Comm_set_errhandler(WORLD, handler);
    if (setjmp(rescue) == 0)
        MPI_Send(&value, 1, MPI_INT, 99, 0, WORLD);
    ring();
    value++;
}

/* Each turn is an answer, which the adapter records after sending it. */
CASE ping_pong(void)
{
    for (int turn = 0; turn < 10; turn++)
        if (turn % 2 == rank)
            MPI_Send(&value, 1, MPI_INT, 1 - rank, turn, WORLD);
        else
            MPI_Recv(&value, 1, MPI_INT, 1 - rank, turn, WORLD, IGNORE);
    value++;
}

/* Long enough to fill the ring of events several times, with answers of changing sizes. */
CASE rally(void)
{
    char text[128] = {0};
    for (int turn = 0; turn < 40000; turn++)
        if (turn % 2 == rank)
            MPI_Send(text, turn % 97, MPI_CHAR, 1 - rank, turn % 1000, WORLD);
        else
            MPI_Recv(text, sizeof text, MPI_CHAR, 1 - rank, turn % 1000, WORLD, IGNORE);
    value++;
}

/* Each type gets the handle of the one before. */
CASE types(void)
{
    int data[3] = {0};
    for (int count = 1; count <= 3; count++) {
        MPI_Datatype type;
        MPI_Type_contiguous(count, MPI_INT, &type);
        MPI_Type_commit(&type);
        MPI_Sendrecv_replace(data, 1, type, 0, 0, 0, 0, MPI_COMM_SELF, IGNORE);
        MPI_Type_free(&type);
    }
}

static void finish_late(void)
{
    ring();
    MPI_Finalize();
}

int main(int argc, char **argv)
{
    static const struct {
        const char *name;
        void (*play)(void);
    } scenes[] = {{"ring", ring},       {"polls", polls},     {"paths", two_paths},
                  {"control", control}, {"abort", aborting},  {"deadlock", deadlock},
                  {"threads", threads}, {"jumping", jumping}, {"ping-pong", ping_pong},
                  {"rally", rally},     {"types", types}};
    const char *name = argc > 1 ? argv[1] : "ring";
    start(strcmp(name, "threads") == 0 ? MPI_THREAD_MULTIPLE : MPI_THREAD_SINGLE);
    if (strcmp(name, "atexit") == 0)
        return atexit(finish_late);
    for (size_t i = 0; i < sizeof scenes / sizeof *scenes; i++)
        if (strcmp(name, scenes[i].name) == 0)
            scenes[i].play();
    MPI_Finalize();
    return 0;
}
