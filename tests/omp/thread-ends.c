/* Threads that end by pthread_exit and by cancellation, and a mutex that reports misuse. */
#include <errno.h>
#include <pthread.h>
#include <stdio.h>
#include <unistd.h>

static pthread_mutex_t guard = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t never = PTHREAD_COND_INITIALIZER;

static void *leave_early(void *result)
{
    pthread_exit(result);
}

static void unlock(void *mutex)
{
    pthread_mutex_unlock(mutex);
}

static void *wait_forever(void *unused)
{
    pthread_mutex_lock(&guard);
    pthread_cleanup_push(unlock, &guard);
    while (pthread_cond_wait(&never, &guard) == 0) {
    }
    pthread_cleanup_pop(1);
    return unused;
}

static int lock_twice(void)
{
    pthread_mutexattr_t attributes;
    pthread_mutexattr_init(&attributes);
    pthread_mutexattr_settype(&attributes, PTHREAD_MUTEX_ERRORCHECK);
    pthread_mutex_t checked;
    pthread_mutex_init(&checked, &attributes);
    pthread_mutex_lock(&checked);
    return pthread_mutex_lock(&checked);
}

int main(void)
{
    pthread_t thread;
    void *result;
    pthread_create(&thread, NULL, leave_early, "exited");
    pthread_join(thread, &result);
    puts(result);

    pthread_create(&thread, NULL, wait_forever, NULL);
    usleep(50000);
    pthread_cancel(thread);
    pthread_join(thread, &result);
    puts(result == PTHREAD_CANCELED ? "cancelled" : "not cancelled");
    puts(lock_twice() == EDEADLK ? "refused" : "accepted");
    return 0;
}
