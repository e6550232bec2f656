/* The threads that went without counters. */
#pragma once

#include "result/result.h"

#include <jansson.h>

/** Marks the metric of one of the trace's counters as partial, unless all threads counted. */
void uncounted_mark(const struct result *result, uint32_t counter, cube_id metric);

/** Adds a warning that names those threads to `notes`, for each set of counters that some lack. */
void uncounted_add_notes(const struct result *result, json_t *notes);

/** A new array for `result->counted`: which threads were active, and which counters each has. */
bool *uncounted_survey(const struct result *result);
