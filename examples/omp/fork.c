/* Fork, a part of Thread Management: thread 1 joins the second team a second late. A signal
 * handler keeps it away, as a busy operating system might. */
#include "example.h"

#include <pthread.h>
#include <signal.h>
#include <unistd.h>

int main(void)
{
    pthread_t worker = pthread_self();
    /* A handler of our own would be measured. `sleep` gets the signal's number, which is 1. */
    void (*stall)(void) = (void (*)(void))sleep;
    sigaction(SIGHUP, &(struct sigaction){.sa_handler = (void (*)(int))stall}, NULL);
#pragma omp parallel num_threads(2)
    if (omp_get_thread_num() == 1)
        worker = pthread_self();

    work(100); /* the worker goes to sleep */
    pthread_kill(worker, SIGHUP);
#pragma omp parallel num_threads(2)
    work(10);
    return 0;
}
