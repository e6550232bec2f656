/* Whether the process that owns a directory may still write to it. Private to trace/. */
#pragma once

#include "trace/seal/journal_reader.h"

/** On its own host, a process lives while its id and start time match. Elsewhere we can only go by
 *  whether its files have changed in the last minute. One that left its marker counts as ended.
 *  Returns NULL for an ended one, and otherwise a new string that says why not. */
char *instr_process_liveness(const char *directory);
