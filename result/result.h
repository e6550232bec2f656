/* Builds a cube from call paths. Its call nodes are the united tree's and its locations the
 * trace's. Times stay in ticks until result_finish(), so that sums over child metrics are exact.
 *
 * Where processes share the locations, all call these functions together, but for result_add(). */
#pragma once

#include "result/files.h"
#include "trace/read/stacks.h"

struct result {
    /* The caller sets these, and they outlive the result. */
    const struct instr_trace *trace;
    struct paths *const *locations;
    const call_tree *tree;
    const struct analysis *analysis; /* behind a trace's result; NULL for a profile's */
    const struct instr_stacks *stacks;
    struct cube_band band; /* the locations that have paths here */
    bool is_of_part;       /* so what is known only for the whole run is left out */

    struct cube *cube;
    cube_id ids[METRIC_COUNT]; /* CUBE_NONE for what the run did not use or measure */
    file_groups files;         /* for result_free() */
    bool *counted;             /* see uncounted.h */

    /* What has been added since the last result_settle(): by catalogue number, without children. */
    struct cube *pending;
};

/** Frees all but the cube. */
void result_free(struct result *result);

/** Makes the cube, with the time and visits of each path, the idle threads, the counts, and the
 *  use of the cores. */
void result_begin(struct result *result);

/** Adds the columns of the metrics from `first` to before `end`. */
void result_add_columns(struct result *result, enum instr_metric first, enum instr_metric end);

/** Turns ticks into seconds, and adds counters and amounts. `ids` stays good. A fault in the
 *  counters' specification is returned as -1, and leaves the counters without a hierarchy. */
int result_finish(struct result *result, struct instr_error *err);

/** Moves what result_add() has got into the cube, and defines the metrics that any process needs.
 */
void result_settle(struct result *result);

/** Adds to one cell of the metric and of each of its ancestors, by the next result_settle(). */
void result_add(struct result *result, enum instr_metric metric, uint32_t path, uint32_t location,
                double value);

/** A new array of the metric's value for each path, over all locations. */
double *result_by_path(const struct result *result, enum instr_metric metric, bool with_callees);

double result_total(const struct result *result, enum instr_metric metric);
