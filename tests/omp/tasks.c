/* Tasks of every form. The argument picks one. */
#include <omp.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

__attribute__((noinline)) static int fibonacci(int n)
{
    if (n < 2)
        return n;
    int a, b;
#pragma omp task untied shared(a)
    a = fibonacci(n - 1);
#pragma omp task untied shared(b)
    b = fibonacci(n - 2);
#pragma omp taskwait
    return a + b;
}

__attribute__((noinline)) static void produce(int *value)
{
    usleep(200000);
    *value = 1;
}

__attribute__((noinline)) static void consume(int *value)
{
    usleep(200000);
    *value += 1;
}

static int depend(void)
{
    int value = 0;
#pragma omp task depend(out : value) shared(value)
    produce(&value);
#pragma omp task depend(inout : value) shared(value)
    consume(&value);
#pragma omp taskwait
    return value;
}

static int loop(void)
{
    int sum = 0;
#pragma omp taskloop num_tasks(4) shared(sum)
    for (int i = 0; i < 100000; i++)
        __atomic_fetch_add(&sum, 1, __ATOMIC_RELAXED);
    return sum;
}

static int run(const char *form)
{
    if (strcmp(form, "untied") == 0)
        return fibonacci(16);
    return strcmp(form, "loop") == 0 ? loop() : depend();
}

int main(int argc, char **argv)
{
    int result = 0;
    if (argc > 2) {
        result = run(argv[1]);
    } else {
#pragma omp parallel num_threads(3)
#pragma omp single nowait
        result = run(argv[1]);
    }
    printf("%d\n", result);
    return 0;
}
