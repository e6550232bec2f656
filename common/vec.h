/* A growable array of any type. All zeros is an empty one. Growing moves the items.
 *
 *     INSTR_VEC(int) ranks = {0};
 *     instr_vec_push(&ranks, 3);
 *     instr_vec_each (rank, &ranks)
 *         printf("%d\n", *rank);
 *     instr_vec_free(&ranks);
 *
 * The macros evaluate `vec` more than once. */
#pragma once

#include "common/alloc.h"

#include <stdbool.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#define INSTR_VEC(type)         \
    struct {                    \
        type *items;            \
        size_t count, capacity; \
    }

bool instr_vec_grow(void *items_address, size_t *capacity, size_t wanted, size_t item_size);

#define instr_vec_item_size(vec) sizeof(__typeof__(*(vec)->items))

/** Makes room for `wanted` items in all. False when out of memory: the form for
 *  code inside the user's program. */
#define instr_vec_try_reserve(vec, wanted) \
    ((wanted) <= (vec)->capacity ||        \
     instr_vec_grow((void *)&(vec)->items, &(vec)->capacity, (wanted), instr_vec_item_size(vec)))

#define instr_vec_reserve(vec, wanted) \
    (instr_vec_try_reserve(vec, wanted) ? (void)0 : instr_out_of_memory())

/** Appends a value, which may be a compound literal. */
#define instr_vec_push(vec, ...)                         \
    do {                                                 \
        __typeof__(*(vec)->items) pushed_ = __VA_ARGS__; \
        instr_vec_reserve(vec, (vec)->count + 1);        \
        (vec)->items[(vec)->count++] = pushed_;          \
    } while (0)

/** Appends a zeroed item and yields its address. */
#define instr_vec_add(vec)                                                      \
    (instr_vec_reserve(vec, (vec)->count + 1),                                  \
     (__typeof__((vec)->items))memset((void *)&(vec)->items[(vec)->count++], 0, \
                                      instr_vec_item_size(vec)))

/** Sets the count. New items are zeroed. */
#define instr_vec_resize(vec, new_count)                                \
    do {                                                                \
        size_t count_ = (new_count);                                    \
        instr_vec_reserve(vec, count_);                                 \
        if (count_ > (vec)->count)                                      \
            memset((void *)&(vec)->items[(vec)->count], 0,              \
                   (count_ - (vec)->count) * instr_vec_item_size(vec)); \
        (vec)->count = count_;                                          \
    } while (0)

#define instr_vec_last(vec) ((vec)->items[(vec)->count - 1])

/** Each is NULL for an array that never had an item, since even adding 0 to NULL is undefined. */
#define instr_vec_at(vec, index) ((vec)->items ? (vec)->items + (index) : NULL)
#define instr_vec_end(vec) instr_vec_at(vec, (vec)->count)

#define instr_vec_sort(vec, compare)                                                    \
    ((vec)->count > 1                                                                   \
         ? qsort((void *)(vec)->items, (vec)->count, instr_vec_item_size(vec), compare) \
         : (void)0)

/** Loops with `item` pointing at each in turn. The array must not grow meanwhile. */
#define instr_vec_each(item, vec)                        \
    for (__typeof__(*(vec)->items) *item = (vec)->items; \
         (item) && (item) < (vec)->items + (vec)->count; (item)++)

#define instr_vec_free(vec) \
    (free((void *)(vec)->items), (vec)->items = NULL, (vec)->count = (vec)->capacity = 0)

/* A bare pointer and a 32-bit count, for the arrays of a public struct. The capacity is the next
 * power of two, so such an array must only ever grow in these two ways. */

void *instr_grow_by_one(void *items, uint32_t count, size_t item_size);

/** Appends a value, and yields its index. */
#define instr_append(array, count, ...)                                                           \
    ({                                                                                            \
        __typeof__(*(array)) appended_ = __VA_ARGS__;                                             \
        (array) = (__typeof__(array))instr_grow_by_one((void *)(array), count, sizeof appended_); \
        (array)[count] = appended_;                                                               \
        (count)++;                                                                                \
    })

/** -1, 0 or 1, for comparison functions. */
#define INSTR_COMPARE(a, b) (((a) > (b)) - ((a) < (b)))
