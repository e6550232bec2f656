/* Wait at implicit Barrier: a loop's iterations are uneven, so thread 0 waits 300 ms at its end. */
#include "example.h"

int main(void)
{
#pragma omp parallel for num_threads(2) schedule(static)
    for (int i = 0; i < 2; i++)
        work(10 + i * DELAY);
    return 0;
}
