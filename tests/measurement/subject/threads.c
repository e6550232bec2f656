/* Scenarios with several threads. */
#include "tests/measurement/subject/subject.h"

#include <pthread.h>
#include <semaphore.h>
#include <stdlib.h>
#include <unistd.h>

static pthread_barrier_t barrier;
static pthread_key_t key;

static pthread_t start(void *(*body)(void *), void *argument)
{
    pthread_t thread;
    REQUIRE(pthread_create(&thread, NULL, body, argument) == 0);
    return thread;
}

static void key_destructor(void *value)
{
    (void)value;
    PROBED_AS("key_destructor", INSTR_REGION_NEVER_THROTTLE);
}

/* Ends with its visit still open. */
static void *short_lived(void *argument)
{
    static struct instr_region region = FUNCTION_REGION("short_lived", 0);
    instr_probe_enter(&region);
    pthread_setspecific(key, &key);
    visit_leaf(3);
    pthread_barrier_wait(&barrier);
    return argument;
}

static void need_descriptors(void)
{
    int fds[20];
    for (int i = 0; i < 20; i++)
        REQUIRE((fds[i] = dup(STDOUT_FILENO)) >= 0);
    for (int i = 0; i < 20; i++)
        close(fds[i]);
}

/* Arguments: how many batches, and how many threads live at once in each. */
static int batches(char **arguments)
{
    long width = number(arguments[1]);
    pthread_t *threads = calloc((size_t)width, sizeof *threads);
    pthread_key_create(&key, key_destructor);
    pthread_barrier_init(&barrier, NULL, (unsigned)width);
    for (long batch = number(arguments[0]); batch > 0; batch--) {
        for (long i = 0; i < width; i++) {
            threads[i] = start(short_lived, NULL);
            need_descriptors();
        }
        for (long i = 0; i < width; i++)
            pthread_join(threads[i], NULL);
    }
    free(threads);
    return 0;
}

static void *endless(void *started)
{
    PROBED;
    visit_leaf(1000);
    sem_post(started);
    for (;;) {
        PROBED_AS("shared", 0);
        visit_leaf(10);
        sleep_microseconds(1);
    }
    return NULL;
}

static int exit_among_threads(char **arguments)
{
    (void)arguments;
    static sem_t started;
    sem_init(&started, 0, 0);
    for (int i = 0; i < 3; i++)
        pthread_detach(start(endless, &started));
    for (int i = 0; i < 3; i++)
        sem_wait(&started);
    sleep_microseconds(5000);
    return 0;
}

static void uneven(long microseconds)
{
    PROBED;
    if (microseconds)
        sleep_microseconds(microseconds);
}

static void *few_long_calls(void *argument)
{
    for (int i = 0; i < 10; i++)
        uneven(10000);
    return argument;
}

static int uneven_threads(char **arguments)
{
    (void)arguments;
    pthread_join(start(few_long_calls, NULL), NULL);
    for (int i = 0; i < 5000; i++)
        uneven(0);
    return 0;
}

static void *cancelled(void *argument)
{
    pthread_cancel(pthread_self());
    visit_leaf(100000); /* no probe is a cancellation point, not even one that changes chunks */
    pthread_testcancel();
    return argument;
}

static int cancellation(char **arguments)
{
    (void)arguments;
    void *result;
    pthread_join(start(cancelled, NULL), &result);
    return result != PTHREAD_CANCELED;
}

const struct scenario thread_scenarios[] = {
    {"batches", batches},
    {"exit-among-threads", exit_among_threads},
    {"uneven-threads", uneven_threads},
    {"cancellation", cancellation},
    {NULL, NULL},
};
