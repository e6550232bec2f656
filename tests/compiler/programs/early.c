/* Resolvers and a .preinit_array entry that call code with every kind of probe. Compile it once
 * with -DOTHER_FILE for that code, and once without it. -DLIBRARY leaves out what only a program
 * may have. */
#include <stdio.h>

#define SEPARATE __attribute__((noinline))

#ifdef __cplusplus
#define C_LINKAGE extern "C"
#else
#define C_LINKAGE
#endif

C_LINKAGE int survey(int count);

#ifdef OTHER_FILE

static volatile int cells[8];

/* To the compiler it is a setjmp, but it needs no library. */
static SEPARATE __attribute__((returns_twice)) int checkpoint(void)
{
    return cells[0];
}

static SEPARATE int fill(int count)
{
    int sum = 0;
    for (int i = 0; i < count; i++)
        sum += cells[i % 8] = i;
    return sum;
}

#ifdef __cplusplus
C_LINKAGE SEPARATE __attribute__((visibility("hidden"))) int foreign(int count)
{
    if (count < 0)
        throw count;
    return fill(count);
}
#endif

SEPARATE int survey(int count)
{
#ifdef __cplusplus
    try {
        foreign(count);
    } catch (int) {
        return 0;
    }
#endif
    return checkpoint() ? 0 : fill(count);
}

#else

static int right(void)
{
    return 1;
}

static int wrong(void)
{
    return 0;
}

typedef int choice(void);

C_LINKAGE choice *resolve(void)
{
    return survey(5) == 10 ? right : wrong;
}

int chosen(void) __attribute__((ifunc("resolve")));

/* An address in data is resolved at once, even where calls are bound lazily. */
choice *volatile pointer = chosen;

static int before_constructors;

#ifndef LIBRARY
static void first(void)
{
    before_constructors = survey(3);
}

__attribute__((used, section(".preinit_array"))) static void (*entry)(void) = first;
#endif

int main(void)
{
    printf("%d %d %d %d\n", chosen(), pointer(), before_constructors, survey(4));
    return 0;
}

#endif
