/* Calls short functions with all kinds of parameter and result until they are throttled, and prints
 * a sum that depends on each. It is C and C++. */
#include <stdarg.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>

#define KEPT __attribute__((noinline))

struct triple {
    long a, b, c;
};

static long same(long value)
{
    return value;
}

long (*volatile opaque)(long) = same;

KEPT long integers(char a, short b, int c, long d, bool e, unsigned f, long g, const long *h)
{
    return opaque(a + 2 * b + 3L * c + 5 * d + 7L * e + 11L * f + 13 * g + 17 * *h) + 1;
}

KEPT double floats(float a, double b, long c, long double d)
{
    return c % 3 ? a + b * (double)opaque(c) : (double)d;
}

KEPT struct triple records(struct triple given, int turn)
{
    struct triple turned = {given.b, opaque(given.c), given.a + turn};
    return turned;
}

KEPT long several(int count, ...)
{
    va_list list;
    va_start(list, count);
    long first = va_arg(list, long);
    double second = va_arg(list, double);
    va_end(list);
    return opaque(first + (long)second + count);
}

KEPT long chooses(long value)
{
    switch (value % 6) {
    case 0:
        return opaque(value);
    case 1:
        return value / 7;
    case 2:
        return opaque(value) * 3;
    case 3:
        return value ^ 5;
    default:
        return -value;
    }
}

KEPT double sums(const long *values, int count, double scale)
{
    double sum = 0;
    for (int i = 0; i < count; i++)
        sum += scale * (double)values[i];
    return sum;
}

KEPT long checks(const long *values, int index)
{
    if (index > 2)
        printf("index %d is too large\n", index);
    return values[index];
}

KEPT long labels(long value)
{
    __asm__ volatile("defined_once:");
    return opaque(value) + 1;
}

/* Jumps to an address that it has taken. */
KEPT long leaps(long value)
{
    void *volatile next = value % 2 ? &&odd : &&even;
    goto *next;
odd:
    return opaque(value) + 1;
even:
    return value / 2;
}

int main(int count, char **arguments)
{
    struct triple state = {1, 2, 3};
    double sum = 0;
    for (long i = 0; count > 1 && i < strtol(arguments[1], NULL, 10); i++) {
        long values[] = {i, state.a % 100, state.b % 10};
        int some = (int)(i % 3);
        state = records(state, some);
        sum += (double)integers((char)i, (short)(i * 9), some, i, i & 1, (unsigned)i, -i, values);
        sum += floats((float)i, sum / 1e12, i, (long double)i) + sums(values, some + 1, (double)i);
        sum += (double)(several(some, i, 0.5 * (double)i) + chooses(i) + checks(values, some));
        sum += (double)labels(i);
        sum += (double)leaps(i);
    }
    printf("%.17g %ld\n", sum, state.a);
    return 0;
}
