/* Stage 4: why the waits happened, and what removing their causes would gain. */
#pragma once

#include "analyzer/model.h"
#include "result/result.h"

/** Fills `analysis->critical_path` and the columns of METRIC_CRITICAL_PATH. */
void explain_critical_path(struct analysis *analysis);

/** Waits whose costs are also wanted apart from the others', in blame_column(). */
struct suspect {
    enum instr_metric metric;
    uint32_t path; /* of the united tree, or NONE for all */
};

/** Fills the columns of the delay costs, of direct and indirect waiting, and of each suspect.
 *  Needs `analysis->order`. It may run beside the critical path and beside replays. */
void explain_delays(struct analysis *analysis, const struct suspect *suspects, size_t count);

/** Adds the computational and the critical imbalance. Needs the critical path in the result. */
void explain_imbalance(struct result *result);

struct efficiency {
    const char *name, *title, *parent, *meaning; /* `parent` may be NULL */
    double value;
};

struct efficiencies {
    struct efficiency items[12]; /* parents first */
    size_t count;
};

/** POP's efficiencies, between MPI_Init and MPI_Finalize. Needs `analysis->order`. */
struct efficiencies explain_efficiencies(const struct analysis *analysis);
