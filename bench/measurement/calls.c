/* calls COUNT: calls an empty function so many times. With -DCLOCKS it reads the clock twice. */
#include <stdint.h>
#include <stdlib.h>

#ifdef CLOCKS
#include "measurement/api/clock.h"
static volatile uint64_t ticks;
#endif

__attribute__((noinline)) void callee(void);
__attribute__((noinline)) void callee(void)
{
#ifdef CLOCKS
    ticks = instr_clock_read_counter();
    ticks = instr_clock_read_counter();
#else
    __asm__ volatile("");
#endif
}

int main(int count, char **arguments)
{
    for (long calls = count > 1 ? strtol(arguments[1], NULL, 10) : 0; calls > 0; calls--)
        callee();
    return 0;
}
