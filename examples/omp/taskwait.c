/* Taskwait: thread 0 waits 300 ms for a task that thread 1 runs. */
#include "example.h"

int main(void)
{
#pragma omp parallel num_threads(2)
#pragma omp master
    {
#pragma omp task
        work(100 + DELAY);
        work(100);
#pragma omp taskwait
    }
    return 0;
}
