/* The finding that the run was short of cores. */
#pragma once

#include "result/result.h"

#include <jansson.h>

/** If more cores would gain much, puts that among the `findings` of instr.findings.json, and takes
 *  back the advice that it makes void. Needs the critical path, `analysis->order`, and the result
 * in ticks. */
void cores_add_finding(const struct result *result, json_t *findings);
