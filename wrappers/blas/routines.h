/* What the tables of signatures say about each routine. */
#pragma once

#include "wrappers/blas/intercept.h"

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum { BLAS_MOST_WORDS = 56, BLAS_MOST_INTEGERS = 32, BLAS_MOST_SCALARS = 16 };

enum blas_kind {
    BLAS_INTEGER,
    BLAS_LETTER,
    BLAS_INFO,
    BLAS_SCALAR,
    BLAS_VECTOR,
    BLAS_MATRIX,
    BLAS_POINTER,
    BLAS_STRING,
};

struct blas_argument {
    char name[16];
    uint8_t kind;
    char flags[7]; /* as in blas.table */
};

struct blas_work {
    double flops, bytes;
};

struct blas_extent {
    double rows, columns;
};

/** One row of a table. A call's "values" are its integers, letters and status in the order of the
 *  arguments, then CBLAS's layout as 'R' or 'C'. */
struct blas_routine {
    const struct blas_argument *arguments;
    uint8_t argument_count;
    char result; /* as in blas.table, or '-' */
    bool is_lapack;
    uint32_t size_mask, query_mask; /* the values that are dimensions, and workspace lengths */

    /** NULL if unknown. `extents` is indexed like `arguments`. */
    struct blas_work (*work)(const int64_t *values, int real_size, int element_size);
    void (*extents)(const int64_t *values, struct blas_extent *extents);
};

enum blas_interface { BLAS_FORTRAN, BLAS_C, BLAS_C_WITH_LAYOUT };

/** One symbol: a routine in one precision and one language. */
struct blas_entry {
    char symbol[24]; /* "dgemm_", "cblas_dgemm" */
    char name[24];   /* "dgemm" */
    char precision;
    uint8_t interface, word_count;
    bool returns_float;
    const struct blas_routine *routine;
};

extern const struct blas_entry blas_entries[];
extern const unsigned blas_entry_count;

static inline bool blas_is_value(const struct blas_argument *argument)
{
    return argument->kind <= BLAS_INFO;
}

static inline int blas_real_size(const struct blas_entry *entry)
{
    return entry->precision == 's' || entry->precision == 'c' ? 4 : 8;
}

static inline bool blas_is_complex(const struct blas_entry *entry)
{
    return entry->precision == 'c' || entry->precision == 'z';
}

static inline int blas_element_size(const struct blas_entry *entry)
{
    return blas_real_size(entry) * (blas_is_complex(entry) ? 2 : 1);
}

static inline bool blas_scalar_is_complex(const struct blas_entry *entry,
                                          const struct blas_argument *scalar)
{
    return blas_is_complex(entry) && scalar->flags[0] != 'r';
}

/** The largest of m, n, k and nrhs; 0 if one of them is negative. */
static inline int64_t blas_size(const struct blas_routine *routine, const int64_t *values)
{
    int64_t size = 0;
    for (uint32_t mask = routine->size_mask; mask; mask &= mask - 1) {
        int64_t value = values[__builtin_ctz(mask)];
        if (value < 0)
            return 0;
        size = value > size ? value : size;
    }
    return size;
}

static inline bool blas_is_query(const struct blas_routine *routine, const int64_t *values)
{
    for (uint32_t mask = routine->query_mask; mask; mask &= mask - 1)
        if (values[__builtin_ctz(mask)] == -1)
            return true;
    return false;
}

/** The textbook operations, and the bytes of the operands. Zero if unknown, and for a query. */
static inline struct blas_work blas_work_of(const struct blas_entry *entry, const int64_t *values,
                                            int64_t size)
{
    const struct blas_routine *routine = entry->routine;
    if (!routine->work || size == 0 || blas_is_query(routine, values))
        return (struct blas_work){0, 0};
    return routine->work(values, blas_real_size(entry), blas_element_size(entry));
}

/** "dgemm" or "cblas_dgemm", as people write it. */
static inline const char *blas_title(const struct blas_entry *entry)
{
    return entry->interface == BLAS_FORTRAN ? entry->name : entry->symbol;
}
