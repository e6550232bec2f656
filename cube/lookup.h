/* Finds metrics and call paths by the names that people type. */
#pragma once

#include "common/error.h"
#include "cube/cube.h"

/** Takes a unique name, or else a unique name, counter name or title in any letter case. Returns
 *  CUBE_NONE with the nearest name in `err`, or with the candidates if a title is ambiguous. */
cube_id cube_lookup_metric(const struct cube *cube, const char *name, struct instr_error *err);

/** A name also stands for the C++ functions of that name, whatever their parameters, and for an
 *  OpenMP construct wherever it is. */
bool cube_names_region(const char *name, size_t length, const char *region);

/** A new array by call node: whether it is, or lies below, one whose path ends in `steps`, which
 * are names joined by ';'. NULL, with the nearest name in `err`, if there is none. */
bool *cube_lookup_calls(const struct cube *cube, const char *steps, struct instr_error *err);
