/* The analysis as a cube. Its call nodes are the united tree's and its locations the trace's. Times
 * stay in ticks until result_finish(), so that sums over child metrics are exact. */
#pragma once

#include "analyzer/model.h"

struct result {
    const struct analysis *analysis;
    struct cube *cube;
    cube_id ids[METRIC_COUNT]; /* CUBE_NONE for the families that the run did not use */
};

/** Holds what scan and detection found: time, waits and counts. */
struct result result_new(const struct analysis *analysis);

/** Adds the critical path, the delay costs and the imbalance. */
void result_add_explanations(struct result *result);

/** Turns ticks into seconds, and adds counters and amounts. `ids` stays good. A fault in the
 *  counters' specification is returned as -1, and leaves the counters without a hierarchy. */
int result_finish(struct result *result, struct instr_error *err);

/** Adds to one cell of the metric and of each of its ancestors. */
void result_add(struct result *result, enum instr_metric metric, uint32_t path, uint32_t location,
                double value);

/** A new array of the metric's value for each path, over all locations. */
double *result_by_path(const struct result *result, enum instr_metric metric, bool with_callees);

double result_total(const struct result *result, enum instr_metric metric);

/* imbalance.c */
void result_add_imbalance(struct result *result);
