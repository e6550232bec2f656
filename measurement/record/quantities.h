/* Puts the sums of callpath.h into a trace. */
#pragma once

#include "measurement/record/thread.h"

/** Writes them after the location's last event. All locations are held, and it has no open visit.
 */
void instr_quantities_write(struct instr_thread *thread);
