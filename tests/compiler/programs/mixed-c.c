/* The C half of mixed.f90. */
#include <omp.h>

void count_in_c_(int *threads)
{
    int sum = 0;
#pragma omp parallel num_threads(3) reduction(+ : sum)
    sum += omp_get_thread_num();
    *threads = sum;
}

void share_in_c_(int *sum)
{
#pragma omp for
    for (int i = 0; i < 100; i++) {
#pragma omp atomic
        *sum += i;
    }
}
