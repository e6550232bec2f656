/* Notices the signals that end the process, without the program being able to tell.
 * Callers are sheltered. */
#pragma once

#include "measurement/thread.h"

/** From now on, a fatal signal ends the recording before it ends the process. */
void instr_signals_watch(void);

/** Lets that work on the calling thread even when its stack has overflowed. */
void instr_signals_add_stack(struct instr_thread *thread);
void instr_signals_remove_stack(struct instr_thread *thread);
