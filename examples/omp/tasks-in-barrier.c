/* Wait at implicit Barrier, less tasks: one thread spends 500 ms in the barrier of `single`, but
 * runs a task for 200 ms of them, so it waits 300 ms. */
#include "example.h"

int main(void)
{
#pragma omp parallel num_threads(2)
    {
#pragma omp single
        {
#pragma omp task
            work(200);
            work(200 + DELAY);
        }
        work(10);
    }
    return 0;
}
