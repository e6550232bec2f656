/* Waits for a second in a function that glibc has only from 2.30 on. */
#include <errno.h>
#include <pthread.h>
#include <time.h>

#if !__GLIBC_PREREQ(2, 30)
int pthread_cond_clockwait(pthread_cond_t *, pthread_mutex_t *, clockid_t, const struct timespec *);
#endif

int main(void)
{
    static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
    static pthread_cond_t never = PTHREAD_COND_INITIALIZER;
    struct timespec limit;
    clock_gettime(CLOCK_MONOTONIC, &limit);
    limit.tv_sec++;
    pthread_mutex_lock(&mutex);
    return pthread_cond_clockwait(&never, &mutex, CLOCK_MONOTONIC, &limit) != ETIMEDOUT;
}
