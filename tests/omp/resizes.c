/* resizes MASTERS: each master forks teams whose size goes round. It then dies, which leaves its
 * journal. */
#include <pthread.h>
#include <signal.h>
#include <stdlib.h>

enum { REGIONS = 300 };

static _Atomic int visits;

static __attribute__((noinline)) void work(void)
{
    visits++;
}

static void *fork_teams(void *unused)
{
    static const int sizes[] = {4, 3, 2, 1, 4, 2};
    for (int i = 0; i < REGIONS; i++) {
#pragma omp parallel num_threads(sizes[i % 6])
        work();
    }
    return unused;
}

int main(int count, char **arguments)
{
    pthread_t other;
    int has_other =
        count > 1 && atoi(arguments[1]) > 1 && !pthread_create(&other, NULL, fork_teams, NULL);
    fork_teams(NULL);
    if (has_other)
        pthread_join(other, NULL);
    return raise(SIGTERM);
}
