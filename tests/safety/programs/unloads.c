/* Built with -DNAME=f, a plugin whose function f forks a team and waits at a barrier. Without, a
 * host that loads, calls and unloads the plugins that it is given, and prints their addresses. */
#include <dlfcn.h>
#include <omp.h>
#include <pthread.h>
#include <stdio.h>

#ifdef NAME
static volatile int sink;

__attribute__((noinline)) static void NAME(pthread_barrier_t *barrier)
{
#pragma omp parallel num_threads(2)
    sink++;
    pthread_barrier_wait(barrier);
    sink++;
}

void entry(pthread_barrier_t *barrier);

void entry(pthread_barrier_t *barrier)
{
    NAME(barrier);
    sink++;
}
#else
int main(int count, char **arguments)
{
    pthread_barrier_t barrier;
    pthread_barrier_init(&barrier, NULL, 1);
    /* The runtime maps what it needs now, so that each plugin finds the same gap. */
#pragma omp parallel num_threads(2)
    omp_get_thread_num();
    for (int i = 1; i < count; i++) {
        void *plugin = dlopen(arguments[i], RTLD_NOW);
        void *entry = dlsym(plugin, "entry");
        ((void (*)(pthread_barrier_t *))entry)(&barrier);
        printf("%p\n", entry);
        dlclose(plugin);
    }
    return 0;
}
#endif
