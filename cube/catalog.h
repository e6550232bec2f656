/* The metrics that instr reports, each declared once, in catalog.def. The result file, the
 * terminal, the viewer and the manual all take names, meanings and advice from here. */
#pragma once

#include "cube/cube.h"

enum instr_metric {
#define METRIC(id, ...) METRIC_##id,
#include "cube/catalog.def"
#undef METRIC
    METRIC_COUNT,
    METRIC_NONE = METRIC_COUNT,
};

enum instr_metric_unit { METRIC_IN_SECONDS, METRIC_IN_COUNT, METRIC_IN_BYTES };

enum instr_metric_kind {
    METRIC_IS_PLAIN,
    METRIC_IS_WAIT,   /* a wait state. No two of them overlap, so they can be summed */
    METRIC_IS_DETAIL, /* a part of its parent's waiting that has a remedy of its own */
};

struct instr_metric_info {
    const char *name, *title;
    const char *meaning;
    const char *advice; /* may be "" */
    enum instr_metric parent;
    enum instr_metric_unit unit;
    enum instr_metric_kind kind;
};

/** In depth-first order. */
extern const struct instr_metric_info instr_catalog[METRIC_COUNT];

/** Finds a metric by its exact unique name, or returns METRIC_NONE. */
enum instr_metric instr_catalog_find(const char *name);

/** Whether `metric` is `ancestor` or lies below it. */
bool instr_catalog_within(enum instr_metric metric, enum instr_metric ancestor);

/** CUBE's word for the unit: "sec", "occ" or "bytes". */
const char *instr_catalog_unit(enum instr_metric metric);

/** The most specific part of Time that a region's exclusive time belongs to, such as METRIC_COMP or
 *  METRIC_MPI_P2P. `paradigm` and `role` are CUBE's lower-case words. */
enum instr_metric instr_catalog_time_class(const char *paradigm, const char *role,
                                           const char *name);

/** Returns the metric's id in `cube`, adding it and its ancestors if need be. Siblings appear in
 *  the order in which they were added. */
cube_id instr_catalog_define(struct cube *cube, enum instr_metric metric);

/** Adds `value` to one cell of the metric and of each of its ancestors, defining them if need be.
 */
void instr_catalog_add(struct cube *cube, enum instr_metric metric, cube_id cnode, cube_id location,
                       double value);
