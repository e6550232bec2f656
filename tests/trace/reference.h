/* The wait states of a trace, worked out slowly and obviously from their definitions: every event
 * is kept, and every partner is found by a search. It shares only the decoder with the analyzer. */
#pragma once

#include "common/keys.h"
#include "trace/read/reader.h"

/** Values by "metric,call path,rank,thread". */
struct cells {
    struct instr_keys names;
    INSTR_VEC(double) values;
};

void cells_add(struct cells *to, const char *metric, const char *path, uint32_t rank,
               uint32_t thread, double value);

/** The metrics that the reference computes; ends with NULL. */
extern const char *const reference_metrics[];

/** For whole, balanced traces with blocking collectives and parallel regions that do not nest. */
int reference_compute(const struct instr_trace *given, struct cells *result,
                      struct instr_error *err);
