/* Between the sampler and the wrappers of the calls that block signals. */
#pragma once

#include "measurement/api/api.h"

#include <signal.h>
#include <stdbool.h>

/** It is all but unused, and harmless wherever it strays. */
enum { INSTR_SAMPLING_SIGNAL = SIGURG };

/** It may have come blocked from the launcher, or with a new thread's attributes. */
void instr_sampling_unblock(void);

/** Whether the sampler needs the signal unblocked. `is_named` says that the program is about to
 *  block this one in particular, and so may mean to wait for it. */
bool instr_sampling_keeps_signal(bool is_named);
