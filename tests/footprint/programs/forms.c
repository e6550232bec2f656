/* Each way of reaching memory, in a function of its own. */
#include <setjmp.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define KERNEL __attribute__((noinline))

typedef double quad __attribute__((vector_size(32), aligned(1)));

struct system {
    int steps;
    struct {
        double energy;
    } *totals;
};

_Alignas(4096) char from[40000], to[40000];
volatile size_t one = 1; /* hides sizes from the optimiser */
double counter;
static jmp_buf escape;

KERNEL void copy(size_t size)
{
    memcpy(to + 3, from + 5, size);
}

KERNEL void shift(size_t size)
{
    memmove(to + 10, to, size);
}

KERNEL void fill(size_t size)
{
    memset(to + 4095, 1, size);
}

KERNEL void vector(size_t offset)
{
    *(quad *)(to + offset) = *(quad *)(from + offset) * 2;
}

KERNEL void atomics(long *word, int *half)
{
    int expected = 0;
    __atomic_fetch_add(word, 1, __ATOMIC_SEQ_CST);
    __atomic_compare_exchange_n(half, &expected, 1, 0, __ATOMIC_SEQ_CST, __ATOMIC_SEQ_CST);
}

KERNEL void every_third(size_t count)
{
    for (size_t i = 0; i < count; i++)
        to[3 * i] = 1;
}

KERNEL double sum(const double *values, size_t count)
{
    double result = 0;
    for (size_t i = 0; i < count; i++)
        result += values[i];
    return result;
}

KERNEL double temporaries(size_t count)
{
    double local[100], *block = malloc(count * sizeof *block);
    for (size_t i = 0; i < count; i++)
        local[i] = block[i] = (double)i;
    double result = sum(local, count) + sum(block, count);
    free(block);
    return result;
}

struct nine {
    double values[9];
};

KERNEL double by_value(struct nine nine, size_t count)
{
    return sum(nine.values, count);
}

KERNEL void window(size_t start, size_t size)
{
    memset(to + start, 2, size);
}

KERNEL size_t recurse(size_t depth)
{
    to[depth] = 1;
    return depth ? recurse(depth - 1) * 3 + (size_t)from[depth] : 0;
}

KERNEL void hot(struct system *system, const double *values, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        system->totals->energy += values[i];
        if (i % 2)
            *(volatile double *)&counter = 1;
    }
}

KERNEL void library(size_t count)
{
    for (size_t i = 0; i < count; i++)
        snprintf(to, 10, "%zu", i);
}

KERNEL void jump(size_t size)
{
    memset(to, 3, size);
    longjmp(escape, 1);
}

KERNEL void leave(size_t size)
{
    memset(to, 4, size);
    exit(7);
}

int main(void)
{
    static double energy;
    struct system system = {1, (void *)&energy};
    copy(20001 * one);
    shift(100 * one);
    fill(8194 * one);
    vector(4090 * one);
    atomics((long *)(to + 8 * one), (int *)(to + 16 * one));
    every_third(5000 * one);
    printf("%g\n", temporaries(100 * one));
    printf("%g\n", by_value((struct nine){{1, (double)one}}, 9 * one));
    window(0, 100 * one);
    window(50, 300 * one);
    window(0, 200 * one);
    printf("%zu\n", recurse(1000 * one));
    hot(&system, (double *)from, 5000 * one);
    library(5 * one);
    if (!setjmp(escape))
        jump(11 * one);
    memset(to, 5, 1000 * one);
    leave(13 * one);
}
