/* Two ranks, of which one works longer in code that no probe times. SCENE STEPS MILLISECONDS. */
#include <mpi.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "uneven.h"

static volatile double sink;

__attribute__((noinline)) static void tiny(void)
{
    for (int i = 0; i < 400; i++)
        sink += i; /* tiny */
}

__attribute__((noinline)) static void even(double seconds)
{
    WORK(seconds);
    sink++; /* or the compiler would make this and `outer` one function */
}

static inline __attribute__((always_inline)) void folded_in(double seconds)
{
    WORK(seconds); /* folded */
}

__attribute__((noinline)) static void outer(double seconds)
{
    folded_in(seconds);
}

__attribute__((noinline)) static void nap(double seconds)
{
    usleep((useconds_t)(seconds * 1e6));
    sink++;
}

static void step(const char *scene, int rank, int number, double seconds)
{
    double own = rank == 0 ? 2 * seconds : seconds / 4;
    even(seconds);
    if (strcmp(scene, "throttled") == 0) {
        for (double until = wall_seconds() + own; wall_seconds() < until;)
            for (int i = 0; i < 100; i++)
                tiny();
    } else if (strcmp(scene, "inlined") == 0) {
        outer(own);
    } else if (strcmp(scene, "moving") == 0) {
        outer(number % 2 == rank ? 2 * seconds : seconds / 4);
    } else if (strcmp(scene, "library") == 0) {
        uneven_enter(own);
    } else if (strcmp(scene, "sleep") == 0) {
        nap(own);
    }
}

int main(int argc, char **argv)
{
    int rank;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    for (int number = 0; number < strtol(argv[2], NULL, 10); number++) {
        step(argv[1], rank, number, strtod(argv[3], NULL) / 1000);
        MPI_Barrier(MPI_COMM_WORLD);
    }
    MPI_Finalize();
}
