/* Turns the call trees that a run in profile mode left into profile.cubex. */
#pragma once

#include "trace/seal/recover.h"

#include <jansson.h>

struct result;

/** Adds to instr.findings.json what it can read from a result that is still in ticks. */
typedef void result_reporter(const struct result *result, json_t *report);

int result_write_profile(const struct instr_run *run, result_reporter *reporter, const char *path,
                         struct instr_error *err);
