/* The kernels for one vector width. kernels.c defines NAME(x), TARGET, VECTOR_BYTES, CHAINS and
 * INSTRUCTIONS first. Accesses are volatile, so that no loop becomes memset or memcpy, whose
 * stores bypass the cache, and so that no pass is optimised away. */

typedef double NAME(vector) __attribute__((vector_size(VECTOR_BYTES)));
#define VECTOR NAME(vector)

TARGET static void NAME(keep)(VECTOR result)
{
    volatile VECTOR kept = result;
    (void)kept;
}

TARGET static void NAME(fill)(void *a, const void *b, size_t bytes, size_t passes)
{
    (void)b;
    VECTOR value = (VECTOR){0} + opaque_one;
    EACH_VECTOR(to[i] = value);
}

TARGET static void NAME(copy)(void *a, const void *b, size_t bytes, size_t passes)
{
    EACH_VECTOR(to[i] = FROM[i]);
}

TARGET static void NAME(daxpy)(void *a, const void *b, size_t bytes, size_t passes)
{
    VECTOR factor = (VECTOR){0} + opaque_one;
    EACH_VECTOR(to[i] = to[i] + factor * FROM[i]);
}

TARGET static void NAME(sum)(void *a, const void *b, size_t bytes, size_t passes)
{
    (void)b;
    VECTOR sums[UNROLLED] = {0};
    EACH_VECTOR(sums[i] += to[i]);
    FULLY_UNROLLED
    for (int i = 0; i < UNROLLED; i++)
        NAME(keep)(sums[i]);
}

TARGET static double NAME(multiply_add)(size_t rounds)
{
    VECTOR half = (VECTOR){0} + opaque_one / 2, one = (VECTOR){0} + opaque_one, chains[CHAINS];
    FULLY_UNROLLED
    for (int i = 0; i < CHAINS; i++)
        chains[i] = one * (double)i;

    for (size_t round = 0; round < rounds; round++) {
        FULLY_UNROLLED
        for (int i = 0; i < CHAINS; i++)
            chains[i] = chains[i] * half + one;
    }

    FULLY_UNROLLED
    for (int i = 0; i < CHAINS; i++)
        NAME(keep)(chains[i]);
    return 2.0 * (double)rounds * CHAINS * VECTOR_BYTES / sizeof(double);
}

static const struct kernels NAME(kernels) = {
    INSTRUCTIONS, {NAME(fill), NAME(copy), NAME(daxpy), NAME(sum)}, NAME(multiply_add)};

#undef VECTOR
#undef NAME
#undef TARGET
#undef VECTOR_BYTES
#undef INSTRUCTIONS
