/* A plugin. Two builds of it, with another NAME and FRAME, have their code at the same addresses,
 * and different rules for unwinding it. */
#ifndef FRAME
#define FRAME 16
#endif

static __attribute__((noinline)) void NAME(long turns)
{
    volatile char frame[FRAME];
    for (frame[0] = 0; turns > 0; turns--)
        frame[0]++;
}

void run_plugin(long turns)
{
    NAME(turns);
    __asm__ volatile("");
}
