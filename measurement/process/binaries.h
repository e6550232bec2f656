/* Names the program and its libraries in the result, so that their code can be read later.
 * Callers are sheltered. */
#pragma once

#include <limits.h>
#include <stdbool.h>

/** Stores the absolute path of what the loader calls `name`, which is "" for the program. */
bool instr_binary_path(const char *name, char path[PATH_MAX]);

/** Lists what is loaded. It asks the dynamic loader, which is not safe after fork. */
void instr_binaries_prepare(void);

/** Journals that list, and at exit a second one if libraries were added. */
void instr_binaries_journal(void);
