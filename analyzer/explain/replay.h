/* The replay behind what-if predictions. */
#pragma once

#include "analyzer/explain/what_if.h"

/** What a scenario does to one call path of the united tree. */
struct path_change {
    double slice_factor; /* for its time between calls */
    double call_factor;  /* for a call's time after its waiting */
    bool is_balanced;
    bool ignores_links;
};

struct scenario {
    struct path_change *changes;
    bool changes_slices;

    /* A location's time in balanced paths is evened out between each two calls where it has some,
     * if all have the same number of such stretches. Otherwise its total is. */
    double *stretch_means; /* or NULL */
    double *total_factors; /* by location, or NULL */
};

/** The time in balanced paths that leads up to `call`. */
instr_ticks balanced_ticks(const struct scenario *scenario, const struct location *location,
                           uint32_t call);

struct prediction replay(const struct analysis *analysis, const struct scenario *scenario);
