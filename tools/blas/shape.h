/* A distinct call: a routine with its integers and letters, and those of its scalars that
 * libraries treat specially. */
#pragma once

#include "wrappers/blas/routines.h"

/** Stands for a scalar that is not -1, 0 or 1. */
enum { BLAS_ANY_SCALAR = 2 };

/** Has no padding, so it can serve as a key. What the entry does not use is zero. */
struct blas_shape {
    const struct blas_entry *entry;
    int8_t scalars[BLAS_MOST_SCALARS];
    int64_t values[BLAS_MOST_INTEGERS];
};

unsigned blas_value_count(const struct blas_entry *entry);

/** The arguments as a JSON object, for the caller to free. */
char *blas_shape_json(const struct blas_shape *shape);

/** The reverse. False for an unknown routine, or arguments that are not its own. */
bool blas_shape_parse(struct blas_shape *shape, const char *routine, const char *json);

/** "dgemm(transa=N, m=4, ...)", for the caller to free. */
char *blas_shape_text(const struct blas_shape *shape);

/** The integer, letter or scalar of that name, or `otherwise`. */
int64_t blas_shape_get(const struct blas_shape *shape, const char *name, int64_t otherwise);

/** The rows and columns that an array occupies when read by columns, whatever the layout. Only for
 *  a routine that has `extents`. */
struct blas_extent blas_shape_storage(const struct blas_shape *shape, unsigned argument);
