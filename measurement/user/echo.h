/* INSTR_LOG_TRACE: a line on stderr for each begin and end, as it happens. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

/** Set when the library is loaded. */
extern bool instr_echo_is_on;

/** `depth` is the number of events and stages around this one. Preserves errno. */
void instr_echo(const char *action, const char *name, size_t depth);
