/* Plants processor time on marked lines. The first argument chooses where. */
#include "spin.h"

#include <dlfcn.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>
#ifdef WITH_MPI
#include <mpi.h>
#endif

#define KEPT __attribute__((noinline))

KEPT void two_lines(void){
    SPIN(0.3) /* long */
    SPIN(0.1) /* short */
}

KEPT void tiny(void)
{
    for (volatile int turn = 0; turn < 100; turn++) { /* throttled */
    }
}

KEPT void many_calls(void)
{
    for (double until = thread_seconds() + 0.3; thread_seconds() < until;)
        for (int i = 0; i < 5000; i++)
            tiny();
}

KEPT void *masked_thread(void *unused)
{
    sigset_t all;
    sigfillset(&all);
    pthread_sigmask(SIG_BLOCK, &all, NULL);
    SPIN(0.1) /* thread */
    return unused;
}

KEPT void threads(void)
{
    pthread_t thread;
    for (int i = 0; i < 2; i++) {
        pthread_create(&thread, NULL, masked_thread, NULL);
        pthread_join(thread, NULL);
    }
#pragma omp parallel num_threads(2)
    {
        SPIN(0.1) /* team */
    }
}

KEPT void *brief_thread(void *unused)
{
    for (double until = thread_seconds() + 0.001; thread_seconds() < until;) {
    }
    return unused;
}

KEPT void brief_threads(void)
{
    for (int i = 0; i < 200; i++) {
        pthread_t thread;
        pthread_create(&thread, NULL, brief_thread, NULL);
        pthread_join(thread, NULL);
    }
    printf("%g\n", (double)clock() / CLOCKS_PER_SEC);
    exit(0);
}

/* The second library is loaded where the first was. */
KEPT void call_library(const char *path, const char *name, double seconds)
{
    void *library = dlopen(path, RTLD_NOW);
    if (!library)
        exit(3);
    ((void (*)(double))dlsym(library, name))(seconds);
    dlclose(library);
}

KEPT void in_child(void){
    SPIN(0.2) /* child */
}

KEPT void family(void)
{
    if (fork() == 0) {
        in_child();
        exit(0);
    }
    wait(NULL);
    two_lines();
    execlp("sh", "sh", "-c", "i=0; while [ $i -lt 20000 ]; do i=$((i + 1)); done; exit 7", NULL);
}

int main(int argc, char **argv)
{
#ifdef WITH_MPI
    int rank;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    SPIN(0.1 * (1 + rank)) /* rank */
    return MPI_Finalize();
#endif
    const char *way = argc > 1 ? argv[1] : "";
    if (strcmp(way, "family") == 0)
        family();
    if (strcmp(way, "brief") == 0)
        brief_threads();
    two_lines();
    if (strcmp(way, "signal") == 0)
        raise(atoi(argv[2]));
    if (strcmp(way, "all") == 0) {
        usleep(200000);
        many_calls();
        threads();
        call_library("./libfirst.so", "first", 0.1);
        call_library("./libsecond.so", "second", 0.2);
    }
    return 0;
}
