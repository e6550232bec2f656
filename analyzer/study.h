/* One pass over a trace, from the scan to the findings. */
#pragma once

#include "analyzer/analyze.h"
#include "analyzer/loop/loop.h"

/** Scans and matches. The analysis has its spans, if any. */
int study_read(struct analysis *analysis, const struct analyze_options *options,
               struct instr_error *err);

/** The result, still without instr.findings.json, which `*report` is to become. Finds the loop,
 *  unless `loop` has one. */
struct cube *study_all(struct analysis *analysis, const struct analyze_options *options,
                       struct loop *loop, json_t **report);

/** Only the findings and the efficiencies, in the form of instr.findings.json. `*seconds` becomes a
 * new array of the time by path. */
json_t *study_findings(struct analysis *analysis, const struct loop *loop, double **seconds);
