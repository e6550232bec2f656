/* Every construct that both OMPT and the rewriter see, once, on two threads. */
#include <omp.h>
#include <stdio.h>

static int counter;

__attribute__((noinline)) static void work(void)
{
    __atomic_fetch_add(&counter, 1, __ATOMIC_RELAXED);
}

__attribute__((noinline)) static void orphan(void)
{
#pragma omp for nowait
    for (int i = 0; i < 4; i++)
        work();
}

__attribute__((noinline)) static void loops(void)
{
#pragma omp parallel for num_threads(2)
    for (int i = 0; i < 4; i++)
        work();

#pragma omp parallel num_threads(2)
    {
#pragma omp for ordered schedule(static, 1)
        for (int i = 0; i < 4; i++) {
#pragma omp ordered
            work();
        }
        orphan();
        work();
#pragma omp barrier
    }
}

__attribute__((noinline)) static void exclusion(void)
{
    omp_lock_t lock;
    omp_nest_lock_t nested;
    omp_init_lock(&lock);
    omp_init_nest_lock(&nested);
#pragma omp parallel num_threads(2)
    {
#pragma omp single
        work();
#pragma omp master
        work();
#pragma omp critical
        work();
        omp_set_lock(&lock);
        omp_unset_lock(&lock);
        omp_set_nest_lock(&nested);
        omp_test_nest_lock(&nested);
        omp_unset_nest_lock(&nested);
        omp_unset_nest_lock(&nested);
#pragma omp flush
    }
    omp_destroy_nest_lock(&nested);
    omp_destroy_lock(&lock);
}

__attribute__((noinline)) static void teams(void)
{
    omp_set_max_active_levels(2);
#pragma omp parallel num_threads(1)
    work();
#pragma omp parallel num_threads(2)
    {
#pragma omp parallel num_threads(2)
        work();
    }
}

int main(void)
{
    loops();
    exclusion();
    teams();
    printf("%d\n", counter);
    return 0;
}
