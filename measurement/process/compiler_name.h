/* Which compiler built the running program. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

/** Stores what the compiler left in the executable's .comment section. Returns false if there is
 *  nothing. Uses no heap. */
bool instr_compiler_name(char *name, size_t size);
