/* Limited Parallelism: thread 2 is left out of a team that runs for 300 ms. */
#include "example.h"

int main(void)
{
#pragma omp parallel num_threads(3)
    work(10);
#pragma omp parallel num_threads(2)
    work(DELAY);
    return 0;
}
