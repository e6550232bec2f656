/* Finds metrics by the names that people type. */
#pragma once

#include "common/error.h"
#include "cube/cube.h"

/** Takes a unique name, or else a unique name, counter name or title in any letter case. Returns
 *  CUBE_NONE with the nearest name in `err`, or with the candidates if a title is ambiguous. */
cube_id cube_lookup_metric(const struct cube *cube, const char *name, struct instr_error *err);
