/* From the windows of a trace to its whole run. docs/long-runs.md has the method. */
#pragma once

#include "analyzer/model.h"

/** A path's waiting on one location is not estimated from fewer calls. */
enum { FEWEST_SEEN_CALLS = 8 };

/** A new list of the stretches in which no thread has a gap. The weight is 1 for those that are a
 *  fair sample of the work, and 0 for those at the start and the end. */
span_list windows_in_common(const struct analysis *analysis);

/** After matching: narrows the `counted` spans to those, and weighs them to stand for the gaps. */
void windows_weigh(struct analysis *analysis);

/** After detection: fits each path's waiting to its exact time. */
void estimate_waits(const struct analysis *analysis, uint32_t index);
