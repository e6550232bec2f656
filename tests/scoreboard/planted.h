/* What the generated programs share. Run one as `app flawed|fixed PACE`. It defines THREADS, and
 * UNIT: the seconds that work(1) takes at a pace of 1. */
#include <errno.h>
#include <mpi.h>
#include <omp.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <time.h>

#define FUNCTION __attribute__((noinline)) void
#define UNSEEN static inline __attribute__((always_inline, no_instrument_function))
#define WORLD MPI_COMM_WORLD
#define AMONG(mask, member) (((mask) >> (member)) & 1)

enum { MOST_RANKS = 16, LARGE = 1 << 13 };

static int rank, ranks, left, right, fixed;
static double pace, queued_at_start;
static double out[LARGE], in[LARGE];

UNSEEN void sleep_for(double seconds)
{
    struct timespec rest = {(time_t)seconds, (long)(1e9 * (seconds - (double)(time_t)seconds))};
    while (nanosleep(&rest, &rest) != 0 && errno == EINTR)
        continue;
}

UNSEEN void work(double units)
{
    if (units > 0)
        sleep_for(units * UNIT * pace);
}

/* Open MPI yields while it waits. Ranks that did so would queue for the few cores, and give the job
 * a second flaw. */
__attribute__((no_instrument_function)) int sched_yield(void)
{
    sleep_for(25e-6 * (ranks > 4 ? ranks : 4));
    return 0;
}

/* The seconds that this thread has waited for a core, or 0 if the kernel does not say. */
UNSEEN double queued(void)
{
    char line[128] = "";
    FILE *file = fopen("/proc/thread-self/schedstat", "r");
    if (!file)
        return 0;
    const char *second = fgets(line, sizeof line, file) ? strchr(line, ' ') : NULL;
    (void)fclose(file);
    return second ? 1e-9 * strtod(second, NULL) : 0;
}

UNSEEN void start(int argc, char **argv)
{
    int provided;
    fixed = argc > 1 && strcmp(argv[1], "fixed") == 0;
    pace = argc > 2 ? strtod(argv[2], NULL) : 1;
    prctl(PR_SET_TIMERSLACK, 1000);
#if THREADS > 1
    /* To create the threads is slow, and only what follows MPI_Init is judged. */
    omp_set_num_threads(THREADS);
#pragma omp parallel
    sleep_for(1e-6);
#endif
    MPI_Init_thread(&argc, &argv, MPI_THREAD_FUNNELED, &provided);
    MPI_Comm_rank(WORLD, &rank);
    MPI_Comm_size(WORLD, &ranks);
    left = (rank + ranks - 1) % ranks;
    right = (rank + 1) % ranks;
    queued_at_start = queued();
}

UNSEEN int finish(void)
{
    double seconds = queued() - queued_at_start;
    MPI_Finalize();
    printf("queued %f\n", seconds);
    return 0;
}
