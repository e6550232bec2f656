/* cores SCENE: each thread runs for a known processor time, whatever else loads the machine. */
#include <omp.h>
#include <pthread.h>
#include <signal.h>
#include <string.h>
#include <time.h>
#ifdef WITH_MPI
#include <mpi.h>
#endif

static double running(void)
{
    struct timespec now;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
    return (double)now.tv_sec + 1e-9 * (double)now.tv_nsec;
}

__attribute__((noinline)) static void compute(double seconds)
{
    for (double end = running() + seconds; running() < end;)
        for (volatile int i = 0; i < 10000; i++)
            continue;
}

static void *brief_thread(void *unused)
{
    compute(0.05);
    return unused;
}

int main(int argc, char **argv)
{
#ifdef WITH_MPI
    compute(0.1);
    MPI_Init(&argc, &argv);
#endif
    if (argc > 1 && strcmp(argv[1], "threads") == 0) {
        for (int i = 0; i < 3; i++) {
            pthread_t thread;
            pthread_create(&thread, NULL, brief_thread, NULL);
            pthread_join(thread, NULL);
        }
    } else {
#pragma omp parallel
        compute(0.2);
    }
    if (argc > 1 && strcmp(argv[1], "killed") == 0)
        raise(SIGTERM);
#ifdef WITH_MPI
    MPI_Finalize();
    compute(0.1);
#endif
    return 0;
}
