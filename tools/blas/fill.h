/* Seeded data that is valid for a routine. Reproducers hold a copy of what follows, so it uses
 * nothing of this project. */
#pragma once
#include <math.h>
#include <stdint.h>
#include <string.h>

/* Element (i, j) is number i * step + j * stride. */
struct array {
    char type; /* s, d, c, z or i */
    long rows, columns, step, stride, length;
    /* h, p, b: a triangle, which is full, packed or a band. d: a dominant diagonal, and x: with the
     * rows reversed. e: a separated spectrum. v: pivots. m: a modified rotation. */
    char flags[8];
    int is_upper;
    uint64_t seed;
};

static inline int array_parts(const struct array *array)
{
    return array->type == 'c' || array->type == 'z' ? 2 : 1;
}

static inline long array_part_size(const struct array *array)
{
    return array->type == 'd' || array->type == 'z' ? 8 : 4;
}

static inline long array_size(const struct array *array)
{
    return array->length * array_parts(array) * array_part_size(array);
}

static inline double array_get(const struct array *array, const void *data, long at, int part)
{
    if (part >= array_parts(array))
        return 0;
    at = at * array_parts(array) + part;
    if (array->type == 'i')
        return ((const int32_t *)data)[at];
    return array_part_size(array) == 8 ? ((const double *)data)[at] : ((const float *)data)[at];
}

static inline void array_set(const struct array *array, void *data, long at, double re, double im)
{
    for (int part = 0; part < array_parts(array); part++) {
        long index = at * array_parts(array) + part;
        if (array->type == 'i')
            ((int32_t *)data)[index] = (int32_t)re;
        else if (array_part_size(array) == 8)
            ((double *)data)[index] = part ? im : re;
        else
            ((float *)data)[index] = (float)(part ? im : re);
    }
}

/* From -1 to 1. */
static inline double array_random(uint64_t *state)
{
    *state = *state * 6364136223846793005u + 1442695040888963407u;
    return (double)(*state >> 11) * 0x1p-52 - 1;
}

static inline long array_diagonal(const struct array *array, long j)
{
    if (strchr(array->flags, 'p'))
        return array->is_upper ? j * (j + 3) / 2 : j * array->rows - j * (j - 1) / 2;
    if (strchr(array->flags, 'b'))
        return (array->is_upper ? array->rows - 1 : 0) + j * array->stride;
    return (strchr(array->flags, 'x') ? array->rows - 1 - j : j) + j * array->stride;
}

/* A dominant real diagonal makes any triangle well conditioned, and its Hermitian completion
 * positive definite. Discs around 1, 2, 3... keep eigenvectors well conditioned. */
static inline void array_fill(const struct array *array, void *data)
{
    uint64_t state = array->seed;
    int is_dominant = strpbrk(array->flags, "dx") != NULL;
    int is_separated = strchr(array->flags, 'e') != NULL;
    long longer = array->rows > array->columns ? array->rows : array->columns;
    long order = strchr(array->flags, 'b')   ? array->columns
                 : strchr(array->flags, 'p') ? array->rows
                                             : array->rows + array->columns - longer;
    double scale = is_dominant
                       ? 0.5 / (double)(strchr(array->flags, 'b') ? array->rows : longer + 1)
                   : is_separated ? 0.125 / sqrt((double)longer + 1)
                                  : 1;
    for (long at = 0; at < array->length; at++) {
        double re = array_random(&state);
        array_set(array, data, at, scale * re, scale * array_random(&state));
    }
    for (long j = 0; j < order && strpbrk(array->flags, "hpbdxe"); j++) {
        double value = is_separated ? (double)j + 1 : 2 * is_dominant + array_random(&state);
        array_set(array, data, array_diagonal(array, j), value, 0);
    }
    for (long i = 0; i < array->rows && strchr(array->flags, 'v'); i++) {
        double below = fabs(array_random(&state)) * (double)(array->rows - 1 - i);
        array_set(array, data, i, (double)i + 1 + below, 0);
    }
    if (strchr(array->flags, 'm'))
        array_set(array, data, 0, -1, 0);
}
