/* Critical Contention: the second thread to arrive waits 300 ms for the first to leave. */
#include "example.h"

int main(void)
{
#pragma omp parallel num_threads(2)
    {
#pragma omp barrier
#pragma omp critical
        work(DELAY);
    }
    return 0;
}
