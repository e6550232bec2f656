/* The replay behind what-if predictions. */
#pragma once

#include "analyzer/explain/what_if.h"

/** What a scenario does to one call path of the united tree. */
struct path_change {
    double slice_factor; /* for its time between calls */
    double call_factor;  /* for a call's time after its waiting */
    bool is_balanced;
    bool ignores_links;
    bool drops_loop; /* a moment between two such calls is only the loop that makes them */
};

struct scenario {
    struct path_change *changes;
    bool changes_slices; /* by their factors, or by dropping loops */
};

/** Adds to `changes`, by location and call, how much longer the work before that call takes once
 *  the balanced paths are evened out. */
void balance_work(const struct analysis *analysis, const struct scenario *scenario,
                  double *const *changes);

struct prediction replay(const struct analysis *analysis, const struct scenario *scenario);
