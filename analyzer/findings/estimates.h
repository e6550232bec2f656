/* What the findings and the report say of a trace of windows. */
#pragma once

#include "analyzer/findings/notes.h"

/** The ticks by which a loss may be more or less; 0 if it is exact. */
double loss_doubt(const struct analysis *analysis, const struct loss *loss);

/** After the replays: makes a gain agree with the wait as that was estimated. */
void estimates_fit_gain(struct finding *finding, const struct analysis *analysis);

/** Adds to `findings` the waits that only the totals show. */
void estimates_add_missed(const struct result *result, json_t *findings);

/** Adds the notes. Returns the "windows" of instr.findings.json, or NULL if all is exact. */
json_t *estimates_describe(struct notes *notes, const struct result *result);
