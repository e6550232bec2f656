/* The finding that the run was short of cores. */
#pragma once

#include "result/result.h"

#include <jansson.h>

/** Returns one finding of instr.findings.json, or NULL if more cores would gain little. Needs the
 *  critical path, `analysis->order`, and the result in ticks. */
json_t *cores_finding(const struct result *result);

/** Whether `other` is about a cost, such as message transfer, that is mostly the wait for a core of
 *  the finding `cores`. Its advice would then not help. */
bool cores_voids(const json_t *cores, const json_t *other);
