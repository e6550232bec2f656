/* Outer loops, some of which the compiler vectorises. */
#include <stdio.h>

enum { SIZE = 1003 };
float x[SIZE], y[SIZE];
volatile int sink;

__attribute__((noinline)) void scale(int count)
{
    for (int i = 0; i < count; i++)
        y[i] += 2 * x[i];
}

__attribute__((noinline)) int search(int count)
{
    for (int i = 0; i < count; i++) {
        for (int j = 0; j < count; j++)
            if (++sink == 20)
                return i;
    }
    return -1;
}

static inline __attribute__((always_inline)) void shift(int count)
{
    for (int i = 0; i < count; i++)
        x[i] += 1;
}

int main(int argc, char **argv)
{
    (void)argv;
    x[7] = 1;
    for (int round = 0; round < argc + 2; round++) {
        scale(SIZE - argc);
        shift(SIZE - argc);
    }
    int found = search(argc + 5);
    printf("%g %d\n", y[7], found);
    return 0;
}
