#pragma once

#include "common/vec.h"

#include <stdlib.h>

static inline int instr_compare_doubles(const void *left, const void *right)
{
    return INSTR_COMPARE(*(const double *)left, *(const double *)right);
}

/** The value with that share of the others below it. Sorts them; there must be one. */
static inline double instr_quantile(double *values, size_t count, double share)
{
    qsort(values, count, sizeof *values, instr_compare_doubles);
    return values[(size_t)(share * (double)(count - 1) + 0.5)];
}
