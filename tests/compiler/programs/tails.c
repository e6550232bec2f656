/* Code that works only as long as the compiler's conventions are kept. */
#include <stdio.h>

#define SEPARATE __attribute__((noinline))

#if __has_attribute(musttail)
#define MUST_JUMP __attribute__((musttail))
#else
#define MUST_JUMP
#endif

volatile int sink;

int is_odd(unsigned number);

/* Together, these overflow the stack unless the calls are jumps. */
SEPARATE int is_even(unsigned number)
{
    return number == 0 ? 1 : is_odd(number - 1);
}

SEPARATE int is_odd(unsigned number)
{
    return number == 0 ? 0 : is_even(number - 1);
}

SEPARATE int target(int value)
{
    return value + sink;
}

SEPARATE int forward(int value)
{
    MUST_JUMP return target(value + 1);
}

#ifdef __x86_64__
__attribute__((naked)) int bare(void)
{
    __asm__("mov $7, %eax\n\tret");
}
#else
__attribute__((no_instrument_function)) int bare(void)
{
    return 7;
}
#endif

static __attribute__((used)) int (*resolve(void))(int)
{
    return target;
}

int chosen(int value) __attribute__((ifunc("resolve")));

int main(void)
{
    int even = is_even(sink + 200000);
    int forwarded = forward(sink + 1);
    printf("%d %d %d %d\n", even, forwarded, bare(), chosen(5));
    return 0;
}
