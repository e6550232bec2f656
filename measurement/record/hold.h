/* Gives one thread the use of all locations. Callers are sheltered. */
#pragma once

#include "measurement/record/thread.h"

/** Asks the kernel for its help in advance, which is quick only while there is one thread. */
void instr_hold_prepare(void);

/** Makes other threads wait at their next event, and waits for those inside one. Sets `is_held` on
 *  each location that may be used now. `own` is the caller's state, which is repaired if a signal
 *  interrupted it and `is_final`. Returns false, holding nothing, if the recording has ended. */
bool instr_hold_begin(struct instr_thread *own, bool is_final);

/** Lets the threads go on; after `has_ended`, without recording. */
void instr_hold_end(bool has_ended);

/** Waits while another thread holds the locations. Returns false if it has given up. Needs no
 *  shelter. */
bool instr_hold_await_end(void);

/** Steps through the held locations, from NULL. Returns false after the last. */
bool instr_next_held(struct instr_thread **thread);
