/* What the test programs share. Each case is a function, so that its name is in the call path. */
#pragma once

#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* GCC takes MPICH's MPI_STATUSES_IGNORE for an empty array. */
#if defined(__GNUC__) && !defined(__clang__)
#pragma GCC diagnostic ignored "-Wstringop-overflow"
#endif

#define CASE __attribute__((noinline)) static void
#define WORLD MPI_COMM_WORLD
#define IGNORE MPI_STATUS_IGNORE

#define CHECK(condition)                                                            \
    do {                                                                            \
        if (!(condition)) {                                                         \
            fprintf(stderr, "%s:%d: failed: %s\n", __FILE__, __LINE__, #condition); \
            MPI_Abort(WORLD, 99);                                                   \
        }                                                                           \
    } while (0)

static int rank, ranks;

static inline void start(int threads)
{
    int provided = 0;
    MPI_Init_thread(NULL, NULL, threads, &provided);
    MPI_Comm_rank(WORLD, &rank);
    MPI_Comm_size(WORLD, &ranks);
    CHECK(provided >= threads);
}
