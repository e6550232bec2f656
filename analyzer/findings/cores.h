/* The finding that the run was short of cores. */
#pragma once

#include "result/result.h"

#include <jansson.h>

/** NULL unless more cores would gain much. Needs the critical path, `analysis->order`, and the
 *  result in ticks. The kernel tells the wait for a core only for the whole run. */
json_t *cores_finding(const struct result *result);

bool cores_is_finding(const json_t *finding);

/** Takes that over, and puts it among the `findings` of instr.findings.json. Takes back the advice
 *  that it makes void. */
void cores_place_finding(json_t *cores, json_t *findings);
