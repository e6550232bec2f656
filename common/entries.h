/* Lists a directory without the heap that opendir would use. Safe in a signal handler. */
#pragma once

#include <stdbool.h>

/** Calls `visit` for each name in the open directory but "." and "..", until it returns false.
 *  Returns whether it came to the end. */
bool instr_each_entry(int directory, bool (*visit)(int directory, const char *name, void *data),
                      void *data);
