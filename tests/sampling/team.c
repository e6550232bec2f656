/* Thread 0 works longer in a function below a parallel region. */
#include <omp.h>

#include "uneven.h"

__attribute__((noinline)) static void share(double seconds)
{
    WORK(seconds);
}

int main(void)
{
    for (int step = 0; step < 4; step++) {
#pragma omp parallel num_threads(2)
        {
            share(omp_get_thread_num() == 0 ? 0.08 : 0.01);
            WORK(0.02);
        }
    }
}
