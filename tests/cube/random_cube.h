/* Seeded cubes for property tests. */
#pragma once

#include "cube/cube.h"

/** Metrics "time" (with children), "visits", "min_time" and a ratio, on random trees. Cubes of
 *  different seeds share many names. Values are multiples of 1/8, so that sums are exact. */
struct cube *random_cube(uint64_t seed);

/** The sum over the call nodes with this path, joined by ';', at this rank and thread. */
double value_at(const struct cube *cube, const char *metric, const char *path, uint32_t rank,
                uint32_t thread);
