/* Which region of a memory run goes with a region of a result. */
#pragma once

#include "tools/offload/memory/footprint.h"
#include "tools/offload/model/share.h"

/** The same function or loop, or for an OpenMP construct the loop that its threads run. NULL if the
 *  memory run has none. */
const struct footprint_region *join_region(const struct footprint_run *run,
                                           const struct shares *shares, cube_id id);

/** The kernels that would run if a region were moved whole: sums for one rank. */
struct kernels {
    double launches;
    double streamed; /* each launch's distinct bytes read, plus those written */
};

struct kernels join_kernels(const struct footprint_run *run, const struct shares *shares,
                            cube_id region);
