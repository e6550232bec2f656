/* The program as the outermost visit of a master thread that has no function of the user's around
 * its events, as under `instr run`. It holds the time between the calls that we see. */
#pragma once

#include "measurement/record/thread.h"

/** Tells that a region of the user's own code is about to be entered. */
void instr_program_expect_own_code(void);

/** For a thread that has just got its ring, or in a profile its tree. */
void instr_program_begin(struct instr_thread *thread);

/** For a thread whose visits are closed. `status` is INT64_MIN if there is none. */
void instr_program_end(struct instr_thread *thread, uint64_t time, int64_t status);
