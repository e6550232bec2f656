/* Cancels threads that compute and may be cancelled at any moment, or that write. Prints how many
 * of them did not end as cancelled. */
#include <fcntl.h>
#include <pthread.h>
#include <stdio.h>
#include <unistd.h>

static void *spin(void *unused)
{
    /* NOLINTNEXTLINE(cert-pos47-c,concurrency-thread-canceltype-asynchronous) */
    pthread_setcanceltype(PTHREAD_CANCEL_ASYNCHRONOUS, NULL);
    for (;;)
        __asm__ volatile("");
    return unused;
}

static void *write_on(void *fd)
{
    while (write(*(int *)fd, "", 1) == 1)
        continue;
    return NULL;
}

int main(void)
{
    int fd = open("/dev/null", O_WRONLY), wrong = 0;
    for (int round = 0; round < 150; round++) {
        pthread_t threads[4];
        for (int i = 0; i < 4; i++)
            pthread_create(&threads[i], NULL, i % 2 ? spin : write_on, &fd);
        usleep(5000);
        for (int i = 0; i < 4; i++)
            pthread_cancel(threads[i]);
        for (int i = 0; i < 4; i++) {
            void *result = NULL;
            wrong += pthread_join(threads[i], &result) != 0 || result != PTHREAD_CANCELED;
        }
    }
    printf("%d\n", wrong);
    return 0;
}
