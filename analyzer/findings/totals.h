/* What the sums of a run show without its events: the efficiencies, and some findings. */
#pragma once

#include "result/result.h"

#include <jansson.h>

/** Sets the "efficiencies" and "findings" of a profile's report. Needs the result in ticks. */
void totals_report(const struct result *result, json_t *report);

/** A new array of findings, the largest gain first. `result->analysis` needs only its paths. With
 *  `is_wanted`, which is by path of the united tree, only the waits in those are looked for. */
json_t *totals_findings(const struct result *result, const bool *is_wanted);
