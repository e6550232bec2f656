/* How a region's footprint and work per call grow over memory runs at several problem sizes. */
#pragma once

#include "tools/offload/memory/footprint.h"

/** y = factor * x^exponent, by least squares on the logarithms. */
struct growth_law {
    bool is_known; /* false unless y is positive at two different x */
    double factor, exponent;
    double error; /* the largest relative distance of a run from the law */
};

/** Each is for the mean call. The first four are against the problem size. */
struct growth {
    struct growth_law touched, moved /* in + out */, flops, operations;
    struct growth_law work_by_moved; /* operations against bytes moved: needs no sizes */
};

struct growth_law growth_fit(const double *x, const double *y, size_t count);

/** Takes each run's size from the first number in which their command lines differ. Returns false
 *  if there is none. */
bool growth_guess_sizes(const struct footprint_run *runs, size_t count, double *sizes);

/** `region` belongs to any of the runs. `sizes` has one for each run, or is NULL. */
struct growth growth_of(const struct footprint_run *runs, const double *sizes, size_t count,
                        const struct footprint_region *region);
