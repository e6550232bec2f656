/* The parts of `instr counters`. */
#pragma once

#include "common/spec.h"

/** For each run, its value of INSTR_METRICS. */
typedef INSTR_VEC(char *) instr_counter_plan;

/** Prints what this machine can count; with `all`, its native events too. */
void instr_counters_list(const struct instr_spec *spec, bool all);

/** Runs `command` once for each entry of the plan, and merges the results into `output`, or for
 *  NULL into the experiment's directory. Returns the exit status. */
int instr_counters_run(const instr_counter_plan *plan, char **command, const char *output);
