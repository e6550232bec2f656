/* What the sums of a run show without its events: the efficiencies, and some findings. */
#pragma once

#include "result/result.h"

#include <jansson.h>

/** Sets the "efficiencies" and "findings" of a profile's report. Needs the result in ticks. */
void totals_report(const struct result *result, json_t *report);

/** For a trace: adds to its `findings` the waits in collectives and barriers that they lack. */
void totals_add_waits(const struct result *result, json_t *findings);
