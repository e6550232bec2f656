/* Taskwait: thread 0 waits 900 ms for a task that thread 1 runs. */
#include "example.h"

static _Atomic int started;

int main(void)
{
#pragma omp parallel num_threads(2)
#pragma omp master
    {
#pragma omp task
        {
            started = 1;
            work(3 * DELAY);
        }
        while (!started)
            work(1);
#pragma omp taskwait
    }
    return 0;
}
