/* Masked and scattered vectors of x86: AVX2, or AVX-512 if that is enabled. */
#include <immintrin.h>

#define KERNEL __attribute__((noinline))

double storage[1000];
volatile int three = 3;
double *volatile hidden = storage; /* or the optimiser would load all lanes, knowing it safe */

#ifdef __AVX512F__
KERNEL void masked(double *values, int count)
{
    __mmask8 mask = (__mmask8)((1 << count) - 1);
    _mm512_mask_storeu_pd(values + 100, mask, _mm512_maskz_loadu_pd(mask, values));
}

KERNEL void gathered(double *values, int count)
{
    __mmask8 mask = (__mmask8)((1 << count) - 1);
    __m256i places = _mm256_setr_epi32(-10, 7, 7, 20, 30, 40, 50, 60);
    __m512d found = _mm512_mask_i32gather_pd(_mm512_setzero_pd(), mask, places, values + 10, 8);
    _mm512_mask_i32scatter_pd(values + 500, 0xf, places, found, 8);
}

KERNEL void packed(double *values, int count)
{
    __mmask8 mask = (__mmask8)(count * 0x11);
    _mm512_mask_compressstoreu_pd(values + 100, mask, _mm512_maskz_expandloadu_pd(mask, values));
}
#else
static __m256i first_lanes(int count)
{
    return _mm256_cmpgt_epi64(_mm256_set1_epi64x(count), _mm256_setr_epi64x(0, 1, 2, 3));
}

KERNEL void masked(double *values, int count)
{
    _mm256_maskstore_pd(values + 100, first_lanes(count),
                        _mm256_maskload_pd(values, first_lanes(count)));
}

KERNEL void gathered(double *values, int count)
{
    __m256d found =
        _mm256_mask_i32gather_pd(_mm256_setzero_pd(), values + 10, _mm_setr_epi32(-10, 7, 7, 20),
                                 _mm256_castsi256_pd(first_lanes(count)), 8);
    _mm256_maskstore_pd(values + 500, first_lanes(count), found);
}

#define packed(values, count)
#endif

int main(void)
{
    masked(hidden, three);
    gathered(hidden, three);
    packed(hidden, three);
    return 0;
}
