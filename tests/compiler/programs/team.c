/* A parallel loop, and on request a warning or an error. */
#include "team.h"

#include <stdio.h>

__attribute__((noinline)) int work(int count)
{
    volatile int sum = 0;
    for (int i = 0; i < count; i++)
        sum++;
    return sum;
}

#ifdef FAIL
int broken = undeclared;
#endif

int main(void)
{
    int sum = 0;
#pragma omp parallel num_threads(2)
    {
#pragma omp for reduction(+ : sum)
        for (int i = 0; i < COUNT; i++)
            sum += work(i);
    }

    printf("%s:%d sum %d\n", __FILE__, __LINE__, sum);
#ifdef WARN
    int unused;
#endif
    return 0;
}
