/* Fork, a part of Thread Management: thread 1 joins the second team 300 ms late. A signal
 * handler keeps it away, as a busy operating system might. */
#include "example.h"

#include <pthread.h>
#include <signal.h>

static void stall(int signal_number)
{
    (void)signal_number;
    work(DELAY);
}

int main(void)
{
    pthread_t worker = pthread_self();
    sigaction(SIGALRM, &(struct sigaction){.sa_handler = stall}, NULL);
#pragma omp parallel num_threads(2)
    if (omp_get_thread_num() == 1)
        worker = pthread_self();

    work(100); /* the worker goes to sleep */
    pthread_kill(worker, SIGALRM);
#pragma omp parallel num_threads(2)
    work(10);
    return 0;
}
