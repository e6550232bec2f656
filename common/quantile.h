#pragma once

#include "common/map.h"

#include <stddef.h>

/** The value with that share of the others below it. Changes their order; there must be one. Takes
 *  linear time, since a long run has millions of steps. */
static inline double instr_quantile(double *values, size_t count, double share)
{
    ptrdiff_t wanted = (ptrdiff_t)(share * (double)(count - 1) + 0.5);
    for (ptrdiff_t low = 0, high = (ptrdiff_t)count - 1; low < high;) {
        double pivot =
            values[low + (ptrdiff_t)(instr_hash((uint64_t)(high + low)) % (uint64_t)(high - low))];
        ptrdiff_t left = low, right = high;
        while (left <= right) {
            while (left < high && values[left] < pivot)
                left++;
            while (right > low && values[right] > pivot)
                right--;
            if (left > right)
                break;
            double moved = values[left];
            values[left++] = values[right];
            values[right--] = moved;
        }
        low = right < wanted ? left : low;
        high = left > wanted ? right : high;
    }
    return values[wanted];
}
