/* Which stretches of a run are traced once it does not fit its budget.
 *
 * Windows begin on a grid that counts from a moment in MPI_Init, the same for all ranks. A
 * thinner plan keeps only some of a denser one's, or only their beginnings. So processes need not
 * agree: what the thinnest has kept, all have. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/** Times are in the process's ticks. */
struct instr_plan {
    uint64_t start;  /* of the first window, which is on no grid */
    uint64_t epoch;  /* of the grid */
    uint64_t length; /* of each window */
    double ticks_per_nanosecond;
    /* The grid's period is 2^(level / 3) ns. The two levels between drop every fourth window, and
     * then every eighth too. */
    uint32_t level;
    bool has_grid;
};

struct instr_window {
    uint64_t begin, end;
};

/** The first that ends after `time`; or one that never comes. */
struct instr_window instr_plan_window(const struct instr_plan *plan, uint64_t time);

/** The ticks from one window to the next, on average. */
double instr_plan_spacing(const struct instr_plan *plan);
