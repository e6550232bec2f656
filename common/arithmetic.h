/* Keeps our floating-point arithmetic from the program, which may test the flags that it raises,
 * trap on them, or have chosen another rounding. */
#pragma once

#if defined(__x86_64__)

typedef unsigned instr_arithmetic;

enum { INSTR_SSE_FLAGS = 0x3f, INSTR_SSE_DEFAULT = 0x1f80 };

static inline unsigned instr_sse_state(void)
{
    unsigned state;
    __asm__ volatile("stmxcsr %0" : "=m"(state) : : "memory");
    return state;
}

/* Loading is slow, and most programs have the default controls and every flag that we raise. */
static inline void instr_sse_change(unsigned present, unsigned wanted)
{
    if (wanted != present)
        __asm__ volatile("ldmxcsr %0" : : "m"(wanted) : "memory");
}

static inline void instr_arithmetic_begin(instr_arithmetic *saved)
{
    *saved = instr_sse_state();
    instr_sse_change(*saved, (*saved & INSTR_SSE_FLAGS) | INSTR_SSE_DEFAULT);
}

static inline void instr_arithmetic_end(const instr_arithmetic *saved)
{
    instr_sse_change(instr_sse_state(), *saved);
}

#else

#include <fenv.h>

typedef fenv_t instr_arithmetic;

static inline void instr_arithmetic_begin(instr_arithmetic *saved)
{
    fegetenv(saved);
    fesetenv(FE_DFL_ENV);
}

static inline void instr_arithmetic_end(const instr_arithmetic *saved)
{
    fesetenv(saved);
}

#endif

/** For the rest of the enclosing block, whose results must go to memory or to a call: a compiler
 *  is free to move arithmetic that stays in registers. */
#define INSTR_OWN_ARITHMETIC                                                        \
    instr_arithmetic own_arithmetic __attribute__((cleanup(instr_arithmetic_end))); \
    instr_arithmetic_begin(&own_arithmetic)
