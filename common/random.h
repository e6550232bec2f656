/* Seeded pseudo-random numbers that are the same on every machine. */
#pragma once

#include "common/map.h"

/** Any value of `*state` is a seed. */
static inline uint64_t instr_random(uint64_t *state)
{
    *state += 0x9e3779b97f4a7c15u;
    return instr_hash(instr_hash(*state));
}

/** From 0 to `bound` - 1. */
static inline uint64_t instr_random_below(uint64_t *state, uint64_t bound)
{
    return instr_random(state) % bound;
}

/** From 0 up to, but without, 1. */
static inline double instr_random_fraction(uint64_t *state)
{
    return (double)(instr_random(state) >> 11) * 0x1p-53;
}
