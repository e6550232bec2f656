/* What totals.c and lags.c share. */
#pragma once

#include "analyzer/findings/totals.h"
#include "analyzer/model.h"

struct totals {
    const struct result *result;
    const struct analysis *analysis;
    uint32_t location_count, path_count;
    double time, work; /* of all threads; the run time without MPI's start and end */
    json_t *list;
};

static inline enum instr_metric class_of(const struct totals *totals, uint32_t path)
{
    return totals->analysis->tree.items[path].time_class;
}

/** Adds a path's time to an array by location. */
static inline void add_time_row(const struct totals *totals, uint32_t path, double *ticks)
{
    cube_add_row_to(totals->result->cube, totals->result->ids[METRIC_EXECUTION], path, 1, ticks);
}

json_t *totals_begin_finding(const struct totals *totals, enum instr_metric metric,
                             const char *title, uint32_t path, double ticks, const bool *affected);

/** Takes over `finding`. `remedy` is the start of the sentence on the gain. */
void totals_add_finding(struct totals *totals, json_t *finding, const char *remedy, double gain,
                        const char *advice);

/** Adds the waits that the totals show, each with its cause. */
void lags_find(struct totals *totals);
