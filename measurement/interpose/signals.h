/* Notices the signals that end the process, without the program being able to tell.
 * Callers are sheltered. */
#pragma once

#include "measurement/record/thread.h"

#include <signal.h>

/** From now on, a fatal signal ends the recording before it ends the process. */
void instr_signals_watch(void);

/** Lets that work on the calling thread even when its stack has overflowed. */
void instr_signals_add_stack(struct instr_thread *thread);
void instr_signals_remove_stack(struct instr_thread *thread);

typedef void instr_signal_handler(int number, siginfo_t *info, void *context);

/** Handles one signal whose default is to be ignored, for as long as the program has no handler
 *  for it. `give_back` is called just before it installs one. False if it has one now. */
bool instr_signals_borrow(int number, instr_signal_handler *handler, void (*give_back)(void));
