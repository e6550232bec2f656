#include "tools/machine/kernels.h"

enum { UNROLLED = 8 };

static const volatile double opaque_one = 1;

#define FULLY_UNROLLED _Pragma("GCC unroll 32")

/* Runs `statement` with to[i] at each vector of `a` in turn, and FROM[i] at the same of `b`. */
#define FROM ((const volatile VECTOR *)((const char *)b + at))
#define EACH_VECTOR(statement)                                             \
    for (size_t pass = 0; pass < passes; pass++)                           \
        for (size_t at = 0; at < bytes; at += UNROLLED * sizeof(VECTOR)) { \
            volatile VECTOR *to = (volatile VECTOR *)((char *)a + at);     \
            FULLY_UNROLLED                                                 \
            for (int i = 0; i < UNROLLED; i++)                             \
                statement;                                                 \
        }

/* Enough chains to hide a multiply-add's latency on every unit, and few enough for the registers.
 */
#if defined(__aarch64__)
#define CHAINS 24
#define INSTRUCTIONS "NEON"
#elif defined(__x86_64__)
#define CHAINS 12
#define INSTRUCTIONS "SSE2"
#else
#define CHAINS 12
#define INSTRUCTIONS "generic"
#endif

#define NAME(name) name##_128
#define TARGET
#define VECTOR_BYTES 16
#include "tools/machine/kernels.inc"

/* NOLINTBEGIN(readability-duplicate-include): once for each width */
#ifdef __x86_64__
#define NAME(name) name##_256
#define TARGET __attribute__((target("avx2,fma")))
#define VECTOR_BYTES 32
#define INSTRUCTIONS "AVX2"
#include "tools/machine/kernels.inc"

#define NAME(name) name##_512
#define TARGET __attribute__((target("avx512f")))
#define VECTOR_BYTES 64
#define INSTRUCTIONS "AVX-512"
#include "tools/machine/kernels.inc"
#endif
/* NOLINTEND(readability-duplicate-include) */

const struct kernels *widest_kernels(void)
{
#ifdef __x86_64__
    if (__builtin_cpu_supports("avx512f"))
        return &kernels_512;
    if (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma"))
        return &kernels_256;
#endif
    return &kernels_128;
}
