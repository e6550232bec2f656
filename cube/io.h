/* Reading and writing CUBE 4 archives (.cubex). docs/formats/cubex.md describes the format. */
#pragma once

#include "common/error.h"
#include "cube/cube.h"

/** Reads a file of ours, Score-P's, Scalasca's or Cube's, or returns NULL. A directory stands for
 *  the analysis.cubex or profile.cubex in it. Metrics that cannot be represented are left out and
 *  named in the cube's `notes`. */
struct cube *cube_read(const char *path, struct instr_error *err);

/** The file that cube_read() would read, as a new string. */
char *cube_result_path(const char *path);

/** Reads from memory. `name` is for messages. */
struct cube *cube_read_memory(const char *name, const void *data, size_t size,
                              struct instr_error *err);

/** Writes `path` whole or not at all. The cube needs a metric and a location. Several call-tree or
 *  system roots get one artificial root in the file, which cube_read() removes again. The bytes
 *  depend on the cube and on INSTR_COMPRESS alone. Processes that have its bands write it together.
 *  Returns 0 or -1. */
int cube_write(const struct cube *cube, const char *path, struct instr_error *err);
