/* For an adapter's rare work that needs much stack, such as formatting or reading a binary. */
#pragma once

#include "measurement/api/api.h"

/** Calls `work` on a large stack of ours, since the program's may have less than 1 KiB to spare.
 *  Meanwhile the thread takes no signal and records nothing. Afterwards errno and the
 *  floating-point environment are as they were. Safe in a signal handler; calls nest. */
INSTR_EXPORT void instr_call_with_room(void (*work)(void *data), void *data);
