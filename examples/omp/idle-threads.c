/* Idle Threads: thread 1 has nothing to do for 300 ms between two parallel regions. */
#include "example.h"

int main(void)
{
#pragma omp parallel num_threads(2)
    work(10);
    work(DELAY);
#pragma omp parallel num_threads(2)
    work(10);
    return 0;
}
