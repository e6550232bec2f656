/* What the example programs share. Each plants one wait of a known length. */
#ifndef EXAMPLE_H
#define EXAMPLE_H

#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

/* The planted wait, in milliseconds. */
enum { DELAY = 300 };

/* Keeps a function visible in a profile, however small the optimiser finds it. */
#define STEP __attribute__((noinline))

/* Leaves a function's time to its caller. */
#define UNSEEN __attribute__((no_instrument_function))

UNSEEN static void sleep_for(int milliseconds)
{
    struct timespec left = {milliseconds / 1000, milliseconds % 1000 * 1000000L};
    /* NOLINTNEXTLINE(bugprone-signal-handler): it is a bare system call. */
    while (nanosleep(&left, &left) != 0)
        continue;
}

/* Stands for computation. It sleeps, so that it takes the same time on a busy machine. */
STEP __attribute__((unused)) static void work(int milliseconds)
{
    sleep_for(milliseconds);
}

/* Starts MPI, lines the ranks up and returns this one's number. Ranks above 1 take part in
 * collective operations only. */
static inline int start(int *argc, char ***argv)
{
    int rank = 0;
    int ranks = 0;
    MPI_Init(argc, argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);
    if (ranks < 2) {
        fprintf(stderr, "This example needs two ranks: mpirun -n 2 %s\n", (*argv)[0]);
        MPI_Finalize();
        exit(2);
    }
    MPI_Barrier(MPI_COMM_WORLD);
    return rank;
}

/* A group of one rank of MPI_COMM_WORLD. The caller frees it. */
static inline MPI_Group group_of(int rank)
{
    MPI_Group world;
    MPI_Group group;
    MPI_Comm_group(MPI_COMM_WORLD, &world);
    MPI_Group_incl(world, 1, &rank, &group);
    MPI_Group_free(&world);
    return group;
}

/* A window of one integer on every rank. All ranks leave at the same time. */
static inline MPI_Win open_window(void)
{
    int *cell = NULL;
    MPI_Win window;
    MPI_Win_allocate(sizeof *cell, sizeof *cell, MPI_INFO_NULL, MPI_COMM_WORLD, &cell, &window);
    *cell = 0;
    MPI_Barrier(MPI_COMM_WORLD);
    return window;
}

/* The whole of a program that calls `update` once, on every rank, with such a window. */
UNSEEN static inline int run_with_window(int *argc, char ***argv,
                                         void (*update)(int rank, MPI_Win window))
{
    int rank = start(argc, argv);
    MPI_Win window = open_window();
    update(rank, window);
    MPI_Barrier(MPI_COMM_WORLD);
    MPI_Win_free(&window);
    MPI_Finalize();
    return 0;
}

/* Rank 0 puts a value into the window of rank 1, in an epoch between those two. */
struct delays {
    int before_post, before_start, before_complete; /* in milliseconds */
};

UNSEEN static inline void put_in_epoch(int rank, MPI_Win window, struct delays delays)
{
    if (rank > 1)
        return;
    int value = 42;
    MPI_Group partner = group_of(1 - rank);
    if (rank == 0) {
        work(delays.before_start);
        MPI_Win_start(partner, 0, window);
        MPI_Put(&value, 1, MPI_INT, 1, 0, 1, MPI_INT, window);
        work(delays.before_complete);
        MPI_Win_complete(window);
    } else {
        work(delays.before_post);
        MPI_Win_post(partner, 0, window);
        MPI_Win_wait(window);
    }
    MPI_Group_free(&partner);
}

#endif
