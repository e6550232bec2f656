/* The standard streams, for code inside the user's program. Safe in a signal handler. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

/** Whether descriptor 1 or 2 still leads where it did when this code was loaded. If not, it may be
 *  one of the program's own files. */
bool instr_stream_is_original(int fd);

/** Writes to descriptor 2 if that is original, and drops the text if not, or if the reader takes
 *  nothing for some seconds. Raises no signal. May change errno. */
void instr_stream_write_as_guest(const char *text, size_t size);
