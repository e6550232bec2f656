/* What the sums of a run show without its events: the efficiencies, and some findings. */
#pragma once

#include "common/json.h"
#include "result/result.h"

static inline bool totals_is_wait(const json_t *finding)
{
    enum instr_metric metric = instr_catalog_find(instr_json_text_at(finding, "metric"));
    return metric != METRIC_NONE && instr_catalog[metric].kind == METRIC_IS_WAIT;
}

/** Sets the "efficiencies" and "findings" of a profile's report. Needs the result in ticks. */
void totals_report(const struct result *result, json_t *report);

/** For a trace: adds to its `findings` the waits in collectives and barriers that they lack. */
void totals_add_waits(const struct result *result, json_t *findings);
