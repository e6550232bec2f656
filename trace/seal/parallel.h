/* Works on the files of many ranks or threads at once, which hides a file server's latency. */
#pragma once

#include "common/error.h"

#include <stdint.h>

/** What makes a thread worth starting: so many pieces that take a few system calls each, or one
 *  that reads events. */
enum instr_grain { INSTR_GRAIN_EVENTS = 1, INSTR_GRAIN_FILES = 4 };

/** Calls `work` for each index below `count`. After a failure, later ones may be left out. `err` is
 *  that of the first that failed, as in a plain loop. */
int instr_in_parallel(uint32_t count, enum instr_grain grain,
                      int (*work)(void *context, uint32_t index, struct instr_error *err),
                      void *context, struct instr_error *err);
