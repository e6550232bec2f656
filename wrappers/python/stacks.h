/* The calling thread's Python stack, as callers. Safe in a signal handler. */
#pragma once

#include "measurement/api/event.h"
#include "wrappers/python/memory.h"

/** Returns false if the stack cannot be read now. Stores NULL if it is empty. */
bool python_find_callers(struct python_memory *memory, const struct instr_callers **callers);
