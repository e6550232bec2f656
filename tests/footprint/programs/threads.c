/* OpenMP teams and POSIX threads, on arrays of N doubles. */
#include <pthread.h>
#include <stdio.h>

#define KERNEL __attribute__((noinline))

enum { N = 6000, THREADS = 3 };

double a[N], b[N], c[N];

KERNEL void independent_triad(void)
{
#pragma omp parallel for num_threads(THREADS)
    for (int i = 0; i < N; i++)
        a[i] = b[i] + 3 * c[i];
}

KERNEL void independent_chunks(void)
{
#pragma omp parallel for num_threads(THREADS) schedule(static, 7)
    for (int i = 0; i < N; i++)
        b[i] = a[i] + 1;
}

KERNEL void independent_dynamic(void)
{
#pragma omp parallel for num_threads(THREADS) schedule(dynamic, 50)
    for (int i = 0; i < N; i++)
        c[i] = a[i] + 2;
}

KERNEL double reduction_dot(void)
{
    double sum = 0;
#pragma omp parallel for num_threads(THREADS) reduction(+ : sum)
    for (int i = 0; i < N; i++)
        sum += b[i] * c[i];
    return sum;
}

KERNEL void shared_input(void)
{
#pragma omp parallel for num_threads(THREADS)
    for (int i = 0; i < N; i++)
        a[i] = b[i % 100];
}

/* After the barrier each thread reads what another wrote, which need not come in. */
KERNEL void phases(void)
{
#pragma omp parallel num_threads(THREADS)
    {
#pragma omp for
        for (int i = 0; i < N; i++)
            a[i] = b[i] + 1;
#pragma omp for
        for (int i = 0; i < N; i++)
            c[i] = a[N - 1 - i] + 1;
    }
}

KERNEL void tasks(void)
{
#pragma omp parallel num_threads(THREADS)
#pragma omp master
    for (int part = 0; part < N; part += 100)
#pragma omp task
        for (int i = part; i < part + 100; i++)
            a[i] = b[i] + 1;
}

/* What one step's last thread wrote, only the next step's first thread reads. */
KERNEL void carried_steps(int steps)
{
    for (int step = 1; step < steps; step++)
#pragma omp parallel for num_threads(THREADS)
        for (int i = 0; i < THREADS; i++)
            a[step * THREADS + i] = i == 0 ? a[step * THREADS - 1] + 1 : 2;
}

KERNEL void *share(void *start)
{
    for (int i = 0; i < N / THREADS; i++)
        ((double *)start)[i] += b[i];
    return NULL;
}

int main(int argc, char **argv)
{
    (void)argv;
    independent_triad();
    independent_chunks();
    independent_dynamic();
    double sum = reduction_dot();
    shared_input();
    shared_input();
    phases();
    tasks();
    carried_steps(argc + 9);

    pthread_t threads[THREADS];
    for (int i = 0; i < THREADS; i++)
        pthread_create(&threads[i], NULL, share, &c[i * N / THREADS]);
    for (int i = 0; i < THREADS; i++)
        pthread_join(threads[i], NULL);
    printf("%g %g %g\n", sum, a[27], c[N - 1]);
    return 0;
}
