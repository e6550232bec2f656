/* Each form in which GCC's code calls libgomp. It prints what it computed. */
#include <omp.h>
#include <stdio.h>
#include <unistd.h>

#define FUNCTION __attribute__((noinline)) static void

static long sum;
static volatile unsigned long long wide = 8;

static void add(long value)
{
    __atomic_fetch_add(&sum, value, __ATOMIC_RELAXED);
}

FUNCTION combined(void)
{
#pragma omp parallel for schedule(dynamic)
    for (int i = 0; i < 8; i++)
        add(i);
#pragma omp parallel for schedule(runtime)
    for (int i = 0; i < 8; i++)
        add(i);
#pragma omp parallel sections
    {
        add(1);
#pragma omp section
        add(2);
    }
}

FUNCTION loops(void)
{
#pragma omp parallel
    {
#pragma omp for schedule(guided)
        for (unsigned long long i = 0; i < wide; i++)
            add((long)i);
#pragma omp for schedule(dynamic) nowait
        for (int i = 0; i < 8; i++)
            add(i);
#pragma omp for ordered schedule(dynamic)
        for (int i = 0; i < 8; i++) {
#pragma omp ordered
            add(i);
        }
#pragma omp sections
        {
            add(1);
        }
        add(1);
    }
}

FUNCTION singles(void)
{
#pragma omp parallel
    {
        int value = 0;
#pragma omp single copyprivate(value)
        value = 7;
        add(value);
    }
}

FUNCTION reductions(void)
{
    long total = 0;
#if __GNUC__ >= 9
#pragma omp parallel reduction(task, + : total)
    {
#pragma omp task in_reduction(+ : total)
        total += 5;
    }
#pragma omp parallel
#pragma omp master
#pragma omp taskloop reduction(+ : total) num_tasks(3)
    for (unsigned long long i = 0; i < wide; i++)
        total += (long)i;
#endif
    add(total);
}

/* As GCC compiled a region before version 4.9. */
void GOMP_parallel_start(void (*body)(void *), void *data, unsigned threads);
void GOMP_parallel_end(void);

static void old_body(void *value)
{
    add(*(long *)value);
#pragma omp barrier
    add(1);
}

FUNCTION old(void)
{
    long value = 3;
    GOMP_parallel_start(old_body, &value, 2);
    old_body(&value);
    GOMP_parallel_end();
}

FUNCTION cancelled(void)
{
#pragma omp parallel
    {
        if (omp_get_thread_num() == 0) {
#pragma omp cancel parallel
        }
#pragma omp barrier
        add(1000);
    }
#pragma omp parallel num_threads(1)
#pragma omp taskgroup
    {
#pragma omp task if (0)
        {
#pragma omp cancel taskgroup
        }
#pragma omp task
        add(1000);
    }
}

FUNCTION nested(void)
{
    omp_set_max_active_levels(2);
    omp_set_nested(1);
    for (int i = 0; i < 3; i++) {
#pragma omp parallel
#pragma omp parallel
#pragma omp task
        add(1);
    }
}

/* Each region has other threads than the one before, and as many. */
FUNCTION pools(void)
{
    for (int i = 0; i < 2; i++) {
#pragma omp target
#pragma omp parallel num_threads(2)
        usleep(1);
#pragma omp parallel
        add(1);
#if __GNUC__ >= 9
        omp_pause_resource_all(omp_pause_soft);
#endif
#pragma omp parallel
        add(1);
    }
}

/* The loop's time is not the single's, although the next call of libgomp is a barrier. */
FUNCTION nowait(void)
{
#pragma omp parallel
    for (int step = 0; step < 20; step++) {
#pragma omp single nowait
        add(1);
#pragma omp for
        for (int i = 0; i < 2; i++)
            usleep(2000);
    }
}

int main(void)
{
    omp_set_num_threads(2);
    combined();
    loops();
    singles();
    reductions();
    old();
    cancelled();
    nested();
    pools();
    nowait();
    printf("%ld\n", sum);
    return 0;
}
