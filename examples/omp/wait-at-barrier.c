/* Wait at explicit Barrier: thread 1 waits 300 ms for thread 0. */
#include "example.h"

int main(void)
{
#pragma omp parallel num_threads(2)
    {
        if (omp_get_thread_num() == 0)
            work(DELAY);
#pragma omp barrier
        work(10);
    }
    return 0;
}
