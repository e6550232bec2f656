/* What may be said of the functions that are known only from call-stack samples. */
#pragma once

#include "analyzer/findings/findings.h"

static inline bool is_sampled(const struct analysis *analysis, uint32_t path)
{
    return path != NONE && analysis->tree.items[path].host != NONE;
}

/** The metric of the result that has the computation of such functions. */
enum instr_metric sampled_metric(const struct result *result);

/** Returns the path to name in place of `path`: the caller of the C library rather than that, and
 *  one that explains enough of the blame. Adjusts the cause's `is_own` and `scope`. */
uint32_t sampled_choose_cause(struct finding *finding, const struct analysis *analysis,
                              uint32_t path, double enough);

/** Follows the name of a cause with its caller, where that helps to find it. */
void sampled_add_caller(struct instr_text *text, const struct analysis *analysis, uint32_t path);

/** Says what the samples tell of the cause: their number if it is an estimate, and the line. */
void sampled_add_evidence(struct instr_text *text, json_t *object, const struct finding *finding,
                          const struct analysis *analysis);

/** The sentence for both kinds of samples. `site` may be NONE. */
void evidence_describe(struct instr_text *text, json_t *object, const struct instr_trace *trace,
                       double samples, uint32_t site);
