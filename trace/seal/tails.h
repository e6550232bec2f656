/* The files of threads that recorded in windows: see trace/windows/tail.h. Private to trace/. */
#pragma once

#include "common/error.h"

#include <stdbool.h>

/** Makes an event file of each tail in a process's directory. One that is damaged, or whose windows
 *  are, sets `is_damaged`; the thread's events then end with the windows. */
int instr_tails_join(const char *directory, bool *is_damaged, struct instr_error *err);

/** Copies from `directory` the windows that the tails in `target` continue. Returns false if the
 *  process has thinned them out meanwhile. */
bool instr_tails_copy_windows(const char *directory, const char *target);
