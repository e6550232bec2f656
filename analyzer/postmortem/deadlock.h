/* Finds ranks of a killed run that waited for each other, so that none could have gone on. */
#pragma once

#include "analyzer/postmortem/needs.h"

typedef INSTR_VEC(uint32_t) deadlock_cycle;

/** Returns processes of which each waited for the next, and the last for the first; or none. Free
 *  it. `speakers` has, by process, the location whose needs stand for the process's, or NONE. */
deadlock_cycle deadlock_find(const struct needs *needs, const uint32_t *speakers);
