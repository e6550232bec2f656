/* Deferred target regions, which run on libomp's hidden helper threads, among the program's own
 * threads: one that has ended, and a team. */
#include <pthread.h>
#include <unistd.h>

__attribute__((noinline)) static void offloaded(void)
{
    usleep(20000);
}

__attribute__((noinline)) static void *own(void *unused)
{
    usleep(1000);
    return unused;
}

int main(void)
{
    pthread_t thread;
    pthread_create(&thread, NULL, own, NULL);
    pthread_join(thread, NULL);
#pragma omp target nowait
    offloaded();
#pragma omp target teams distribute parallel for nowait num_teams(1) num_threads(2)
    for (int i = 0; i < 2; i++)
        offloaded();
#pragma omp taskwait
#pragma omp parallel num_threads(2)
    own(NULL);
    return 0;
}
