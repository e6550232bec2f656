/* Splits counters into the fewest sets that each fit in one run. */
#pragma once

#include "measurement/counters/counter.h"

typedef bool instr_fit_test(const struct instr_counter *counters, size_t count);

/** Stores each counter's run, from 0, and returns how many runs there are. Each counter must fit
 *  alone. The search is exhaustive up to a few thousand trials; past them it keeps its best. */
size_t instr_plan_runs(const struct instr_counter *counters, size_t count, instr_fit_test *fits,
                       size_t *runs);
