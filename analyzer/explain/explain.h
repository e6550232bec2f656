/* Stage 4: why the waits happened, and what removing their causes would gain. */
#pragma once

#include "analyzer/explain/evidence.h"
#include "analyzer/model.h"
#include "result/result.h"

/** Fills `analysis->critical_path` and the columns of the critical path, sampled and not. */
void explain_critical_path(struct analysis *analysis);

enum { MAX_SUSPECTS = 12 };

/** A wait to which some of a suspect's waiting was traced in the end. */
struct exhibit {
    uint32_t waiter;
    struct wait wait;
    struct opening opening;
    double cost;    /* that waiting, and that of the like waits which this one stands for */
    double working; /* how much more the cause did than the waiter */
};

/** Waits whose causes are also wanted apart from the others'. */
struct suspect {
    enum instr_metric metric;
    uint32_t path; /* of the united tree, or NONE for all */
    double ticks;  /* their length */

    /* From explain_delays(). The caller frees them. */
    double *blame; /* their delay costs, by path of the united tree */
    evidence_list evidence;
    INSTR_VEC(struct exhibit) exhibits; /* a sample of bounded size, chosen by cost; on all */
};

/** Fills the columns of the delay costs and of direct and indirect waiting, and each suspect.
 *  Needs `analysis->order`. It may run beside the critical path and beside replays. */
void explain_delays(struct analysis *analysis, struct suspect *suspects, size_t count);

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
