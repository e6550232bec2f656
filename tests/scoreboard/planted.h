/* What the generated programs share. Run one as `app flawed|fixed PACE`. It defines THREADS, and
 * UNIT: the seconds that work(1) takes at a pace of 1. */
#include <errno.h>
#include <mpi.h>
#include <omp.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <time.h>

#define FUNCTION __attribute__((noinline)) void
#define UNSEEN static inline __attribute__((always_inline, no_instrument_function))
#define WORLD MPI_COMM_WORLD
#define AMONG(mask, member) (((mask) >> (member)) & 1)

/* Open MPI 4 has the persistent collectives as an extension. */
#if MPI_VERSION >= 4 || OMPI_MAJOR_VERSION >= 5
#define PERSISTENT(name, ...) MPI_##name##_init(__VA_ARGS__, MPI_INFO_NULL, &standing)
#else
#include <mpi-ext.h>
#define PERSISTENT(name, ...) MPIX_##name##_init(__VA_ARGS__, MPI_INFO_NULL, &standing)
#endif

enum { LARGE = 1 << 13 };
static const double SOON = 0.01;

static int rank, ranks, left, right, fixed;
static double pace, off_core_at_start;
static double out[LARGE], in[LARGE];

/* In seconds: this thread's sleeps, by how much they were too long, and the most for any thread. */
static _Thread_local double slept, overslept;
static _Atomic double most_overslept;

/* The last nap within a wait that was much too long. It matters only if the wait ends soon after.
 */
static _Thread_local double nap_late, nap_end;

UNSEEN double read_clock(clockid_t clock)
{
    struct timespec time;
    clock_gettime(clock, &time);
    return (double)time.tv_sec + 1e-9 * (double)time.tv_nsec;
}

/* Returns by how much it overslept. */
UNSEEN double sleep_for(double seconds)
{
    double end = read_clock(CLOCK_MONOTONIC) + seconds;
    struct timespec until = {(time_t)end, (long)(1e9 * (end - (double)(time_t)end))};
    while (clock_nanosleep(CLOCK_MONOTONIC, TIMER_ABSTIME, &until, NULL) == EINTR)
        continue;
    slept += seconds;
    return read_clock(CLOCK_MONOTONIC) - end;
}

UNSEEN void work(double units)
{
    if (read_clock(CLOCK_MONOTONIC) < nap_end + SOON)
        overslept += nap_late;
    nap_late = 0;
    overslept += sleep_for(units * UNIT * pace);
    double most = most_overslept;
    while (overslept > most && !atomic_compare_exchange_weak(&most_overslept, &most, overslept))
        continue;
}

/* Open MPI yields while it waits. Ranks that did so would queue for the few cores, and give the job
 * a second flaw. */
__attribute__((no_instrument_function)) int sched_yield(void)
{
    double late = sleep_for(ranks ? 5e-6 * (ranks + 2) * (pace + 3) : 1e-3);
    if (ranks && late > SOON) {
        nap_late = late;
        nap_end = read_clock(CLOCK_MONOTONIC);
    }
    return 0;
}

/* A clock that runs while this thread neither computes nor sleeps of its own accord. */
UNSEEN double off_core(void)
{
    return read_clock(CLOCK_MONOTONIC) - read_clock(CLOCK_THREAD_CPUTIME_ID) - slept;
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
    off_core_at_start = off_core();
}

UNSEEN int finish(void)
{
    work(0);
    double seconds = off_core() - off_core_at_start, late = most_overslept;
    MPI_Finalize();
    printf("off-core %f overslept %f\n", seconds, late);
    return 0;
}
