/* See also instr_unload_count. */
#pragma once

#include <stdbool.h>

/** Whether some thread is inside dlclose, so that the count may not be up to date. */
bool instr_is_unloading(void);

/** In a forked child, which has none of those threads. */
void instr_unloads_forget(void);
