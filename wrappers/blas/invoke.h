/* Calls a routine whose arguments are known only at run time. In the calling conventions of x86-64
 * and AArch64 a function ignores surplus arguments, so three lengths serve all. */
#pragma once

#include "wrappers/blas/routines.h"

#define BLAS_TYPES_2 blas_word, blas_word
#define BLAS_TYPES_6 BLAS_TYPES_2, BLAS_TYPES_2, BLAS_TYPES_2
#define BLAS_TYPES_8 BLAS_TYPES_6, BLAS_TYPES_2
#define BLAS_TYPES_16 BLAS_TYPES_8, BLAS_TYPES_8
#define BLAS_TYPES_56 BLAS_TYPES_16, BLAS_TYPES_16, BLAS_TYPES_16, BLAS_TYPES_8

#define BLAS_WORDS_6(w) (w)[0], (w)[1], (w)[2], (w)[3], (w)[4], (w)[5]
#define BLAS_WORDS_8(w) BLAS_WORDS_6(w), (w)[6], (w)[7]
#define BLAS_WORDS_16(w) BLAS_WORDS_8(w), BLAS_WORDS_8((w) + 8)
#define BLAS_WORDS_56(w) \
    BLAS_WORDS_16(w), BLAS_WORDS_16((w) + 16), BLAS_WORDS_16((w) + 32), BLAS_WORDS_8((w) + 48)

#define BLAS_JUMP(type, length)                                                                 \
    ((type(*)(BLAS_TYPES_##length, double, double))function)(BLAS_WORDS_##length(words), first, \
                                                             second)
#define BLAS_JUMP_ANY(type)                          \
    (entry->word_count <= 6    ? BLAS_JUMP(type, 6)  \
     : entry->word_count <= 16 ? BLAS_JUMP(type, 16) \
                               : BLAS_JUMP(type, 56))

/** `words` has room for 6, 16 or 56, whichever first holds the entry's. `floats` is as for
 *  blas_intercept. */
__attribute__((always_inline)) static inline blas_word blas_invoke(void *function,
                                                                   const struct blas_entry *entry,
                                                                   const blas_word *words,
                                                                   struct blas_floats *floats)
{
    double first = floats ? floats->registers[0] : 0;
    double second = floats ? floats->registers[1] : 0;
    if (!floats || !entry->returns_float)
        return BLAS_JUMP_ANY(blas_word);
    *floats = BLAS_JUMP_ANY(struct blas_floats);
    return 0;
}
