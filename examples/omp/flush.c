/* Flush: each of two threads flushes 100 times. A flush waits for no thread, so there is no wait
 * to plant. */
#include "example.h"

int main(void)
{
#pragma omp parallel num_threads(2)
    for (int i = 0; i < 100; i++) {
        work(0);
#pragma omp flush
    }
    return 0;
}
