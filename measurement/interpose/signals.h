/* Notices the signals that end the process, without the program being able to tell.
 * Callers are sheltered. */
#pragma once

#include "measurement/record/thread.h"

#include <signal.h>

/** From now on, a fatal signal ends the recording before it ends the process. */
void instr_signals_watch(void);

/** Lets our handlers run on the calling thread even when its stack has no room. If the thread has
 *  no stack of ours yet, it gets `*stack`, which is made if it is NULL. */
void instr_signals_add_stack(void **stack);
void instr_signals_remove_stack(const void *stack);

typedef void instr_signal_handler(int number, siginfo_t *info, void *context);

/** `reason` is a clause, such as "the program installed a handler for SIGURG". */
typedef void instr_signal_returner(const char *reason);

/** Handles one signal whose default is to be ignored, for as long as that cannot disturb the
 *  program. `give_back` is called just before it would. False if the program has a handler now. */
bool instr_signals_borrow(int number, instr_signal_handler *handler,
                          instr_signal_returner *give_back);

/** Ends that loan, unless it is over. */
void instr_signals_give_back(const char *reason);

/** Whether the program has, or had, a handler for a signal that can come while a thread waits. */
bool instr_signals_may_interrupt(void);
