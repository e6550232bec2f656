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

/* With this, a test has renamed the calls to their _c forms. */
#ifdef LARGE_COUNTS
typedef MPI_Count count_type;
typedef MPI_Aint place_type;
#else
typedef int count_type, place_type;
#endif

/* Open MPI 5 has all of MPI 4.0 but the large counts. */
#define HAS_MPI4 (MPI_VERSION >= 4 || OMPI_MAJOR_VERSION >= 5)

/* A persistent collective, which was an extension in Open MPI 4. */
#if HAS_MPI4
#define PERSISTENT(name, ...) MPI_##name##_init(__VA_ARGS__)
#else
#include <mpi-ext.h>
#define PERSISTENT(name, ...) MPIX_##name##_init(__VA_ARGS__)
#endif

static int rank, ranks;

static inline void start(int threads)
{
    int provided = 0;
    MPI_Init_thread(NULL, NULL, threads, &provided);
    MPI_Comm_rank(WORLD, &rank);
    MPI_Comm_size(WORLD, &ranks);
    CHECK(provided >= threads);
}
