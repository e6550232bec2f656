/* Measures what an event costs, so that the analyzer can estimate our share of the run's time.
 * Callers are sheltered. */
#pragma once

#include "measurement/record/thread.h"

/** Times the probes on a scratch copy of the calling thread's new location, once per process. */
void instr_cost_measure(const struct instr_thread *thread);

/** Adds the time that the held locations took to change chunks. */
void instr_cost_settle(void);
