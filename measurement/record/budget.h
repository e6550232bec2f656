/* Keeps a process within its share of INSTR_BUDGET, and to INSTR_WINDOW. docs/long-runs.md has the
 * method. Callers have room, and their thread is claimed or held. Results of type int are 0 or an
 * errno value. */
#pragma once

#include "measurement/record/thread.h"

/** Whether the thread's ring must now go through instr_budget_drain. */
bool instr_budget_applies(const struct instr_thread *thread);

/** Empties the ring, which may be another afterwards, and may thin out what was written. The caller
 *  then begins a chunk of the ring's `capacity`. A failure leaves the ring as it is. */
int instr_budget_drain(struct instr_thread *thread);

/** Makes and ends the event file of a thread that has been through that. */
int instr_budget_finish(struct instr_thread *thread, struct instr_location_end_def *end);

/** Whether the thread will keep what happens at that time. Safe in a signal handler. */
bool instr_budget_keeps(const struct instr_thread *thread, uint64_t time);
