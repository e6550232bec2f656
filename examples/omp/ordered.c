/* Ordered: thread 1 waits 300 ms for its turn, since the iteration before its own is slow. */
#include "example.h"

int main(void)
{
#pragma omp parallel for ordered num_threads(2) schedule(static, 1)
    for (int i = 0; i < 2; i++) {
        if (i == 0)
            work(DELAY);
#pragma omp ordered
        work(1);
    }
    return 0;
}
