/* How a measured process tells those that it starts where it records: by INSTR_PARENT. */
#pragma once

#include <limits.h>
#include <stdint.h>

/** Puts the variable in the environment, so that later changes need not touch the list. */
void instr_family_prepare(void);

/** Stores the directory of the nearest measured ancestor, or "", and returns its token. Precedes
 *  the first announce. */
uint32_t instr_family_find_parent(char directory[PATH_MAX]);

void instr_family_announce(const char *directory, uint32_t token);
