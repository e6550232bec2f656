/* Ways out of a function that are not a plain return. */
#include <setjmp.h>
#include <stdio.h>
#include <stdlib.h>

#define SEPARATE __attribute__((noinline))

volatile int sink;
static jmp_buf back;

SEPARATE void after(void)
{
    sink++;
}

SEPARATE void jump(void)
{
    if (sink >= 0)
        longjmp(back, 1);
}

SEPARATE void middle(void)
{
    jump();
    sink++;
}

/* Has no probes of its own, and must still close what the jump skipped. */
SEPARATE __attribute__((no_instrument_function)) void land(void)
{
    if (!setjmp(back))
        middle();
    after();
}

SEPARATE void recurse(int depth)
{
    if (depth > 1)
        recurse(depth - 1);
    sink++;
}

SEPARATE void ends_in_call(void)
{
    sink++;
    after();
}

SEPARATE void quit(void)
{
    printf("sum %d\n", sink);
    exit(3);
}

__attribute__((constructor)) static void early(void)
{
    after();
}

int main(void)
{
    land();
    recurse(3);
    ends_in_call();
    quit();
}
