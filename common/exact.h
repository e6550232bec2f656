/* Sums that do not depend on the order of their terms, and so not on who added which. */
#pragma once

#include "common/exchange.h"

#include <math.h>

/** Fixed point. It has room for 2^24 terms with a fraction, and any number without. */
struct exact {
    uint64_t whole, fraction;
};

#define EXACT_FRACTIONS 0x1p38

static inline struct exact exact_of(double value)
{
    value = value > -0x1p62 && value < 0x1p62 ? value : isnan(value) ? 0 : copysign(0x1p62, value);
    int64_t whole = (int64_t)value;
    return (struct exact){(uint64_t)whole,
                          (uint64_t)(int64_t)((value - (double)whole) * EXACT_FRACTIONS)};
}

static inline void exact_add(struct exact *sum, struct exact term, int64_t times)
{
    sum->whole += term.whole * (uint64_t)times;
    sum->fraction += term.fraction * (uint64_t)times;
}

static inline double exact_value(struct exact sum)
{
    return (double)(int64_t)sum.whole + (double)(int64_t)sum.fraction * (1 / EXACT_FRACTIONS);
}

static inline void exchange_sum_exact(const struct exchange *exchange, struct exact *sums,
                                      size_t count)
{
    exchange_sum(exchange, (uint64_t *)sums, 2 * count);
}

/** Where the sums must be doubles: terms that are rounded with this add up exactly, while no sum
 *  exceeds `most`. They keep 15 digits of that. */
static inline double exact_grain(double most)
{
    return ldexp(1.5, ilogb(fmax(most, 1)) + 3);
}

static inline double exact_round(double term, double grain)
{
    return (term + grain) - grain;
}
