/* A library whose resolver calls functions that we wrap. The loader runs that before it has
 * relocated our libraries. */
#include <pthread.h>
#include <signal.h>
#include <stdlib.h>

static int answer(void)
{
    return 42;
}

static int (*choose(void))(void)
{
    static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
    struct sigaction action;
    sigset_t mask;
    pthread_mutex_lock(&mutex);
    void *volatile block = malloc(10);
    free(block);
    int failed = sigaction(SIGILL, NULL, &action) || sigaction(SIGILL, &action, NULL) ||
                 sigprocmask(SIG_BLOCK, NULL, &mask);
    pthread_mutex_unlock(&mutex);
    return failed ? NULL : answer;
}

static int chosen(void) __attribute__((ifunc("choose")));

int early(void);

int early(void)
{
    return chosen();
}
