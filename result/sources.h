/* The source files that travel with a result. */
#pragma once

#include <jansson.h>

/** Returns instr.sources.json for `paths`, most wanted first. They may repeat, or be NULL or empty.
 *  Files that cannot be read are left out. */
json_t *instr_sources_json(const char *const *paths, size_t count);
