/* What may be said of a script's functions, whose own times are estimated from samples. All of
 * this leaves the findings of other programs as they are. */
#pragma once

#include "analyzer/findings/findings.h"

bool script_is_function(const struct analysis *analysis, uint32_t path);

/** Whether the samples in and below `path` suffice to say that a location spent `excess` more ticks
 *  there than others. True where the time is measured. */
bool script_supports(const struct analysis *analysis, uint32_t path, double excess);

/** Returns the path to name in place of `path`: the user's function rather than a library that it
 *  calls, and one that the samples support. Adjusts the cause's `is_own` and `scope`. */
uint32_t script_choose_cause(struct finding *finding, const struct analysis *analysis,
                             uint32_t path);

/** Says in the text and object of such a cause that it is an estimate, and where the time lies. */
void script_add_evidence(struct instr_text *text, json_t *object, const struct cause *cause,
                         const struct analysis *analysis);

/** Clears the times, by the result's region, of the functions that have too few samples. */
void script_drop_doubtful(const struct result *result, double *by_region);
