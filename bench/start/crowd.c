/* crowd team|threads|children N: so many OpenMP threads, POSIX threads or children do next to
 * nothing. */
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

static volatile int sink;
static pthread_barrier_t all_are_there;

static __attribute__((noinline)) void work(void)
{
    for (int i = 0; i < 100; i++)
        sink = i;
}

static void *meet(void *unused)
{
    work();
    pthread_barrier_wait(&all_are_there);
    return unused;
}

static int run_threads(unsigned count)
{
    pthread_t *threads = calloc(count, sizeof *threads);
    pthread_barrier_init(&all_are_there, NULL, count);
    for (unsigned i = 0; i < count; i++)
        if (!threads || pthread_create(&threads[i], NULL, meet, NULL) != 0)
            _exit(1);
    for (unsigned i = 0; i < count; i++)
        pthread_join(threads[i], NULL);
    free(threads);
    return 0;
}

static int run_children(unsigned count)
{
    for (unsigned i = 0; i < count; i++) {
        if (fork() == 0) {
            work();
            return 0;
        }
        wait(NULL);
    }
    return 0;
}

int main(int count, char **arguments)
{
    if (count < 3)
        return 2;
    unsigned number = (unsigned)strtoul(arguments[2], NULL, 10);
    if (strcmp(arguments[1], "threads") == 0)
        return run_threads(number);
    if (strcmp(arguments[1], "children") == 0)
        return run_children(number);
    for (int region = 0; region < 10; region++) {
#pragma omp parallel num_threads(number)
        work();
    }
    return 0;
}
