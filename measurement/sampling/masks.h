/* Between the sampler and the wrappers of the calls that block signals. */
#pragma once

#include "measurement/api/api.h"

#include <signal.h>
#include <stdbool.h>
#include <ucontext.h>

/** It is all but unused, and harmless wherever it strays. */
enum { INSTR_SAMPLING_SIGNAL = SIGURG };

/** It may have come blocked from the launcher, or with a new thread's attributes. */
void instr_sampling_unblock(void);

/** When the sampler has given the signal up: blocks it if the calling thread has blocked all. */
void instr_sampling_block_as_asked(void);

/** For our handler, with a signal that is not from our timers. If the interrupted thread believes
 *  that it has blocked it, sampling ends and the signal is left pending. */
void instr_sampling_pass_on(siginfo_t *info, ucontext_t *context);

/** Whether the sampler needs the signal unblocked. `is_named` says that the program is about to
 *  block this one in particular, and so may mean to wait for it. */
bool instr_sampling_keeps_signal(bool is_named);
