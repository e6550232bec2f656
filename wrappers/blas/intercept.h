/* What the generated wrappers call.
 *
 * Every argument of BLAS and LAPACK is a machine word, but for at most two real scalars of CBLAS,
 * and every result lies in one integer or two floating-point registers. The wrappers pass these on
 * bit by bit, so they need not know the width of an integer or the type of a result. */
#pragma once

typedef __UINTPTR_TYPE__ blas_word;

struct blas_floats {
    double registers[2];
};

/** Makes the call to entry number `index`. `words` has room as blas_invoke needs it. `floats` is
 *  NULL, or holds the floating-point arguments and receives the result. */
blas_word blas_intercept(unsigned index, const blas_word *words, struct blas_floats *floats,
                         const void *return_address);
