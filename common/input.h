/* Reads a whole file into memory. */
#pragma once

#include "common/error.h"

#include <stddef.h>

/** Returns the file's bytes with a zero byte after them, for the caller to free, or NULL
 *  on failure. Refuses more than `limit` bytes. Works on pipes, and never exits. */
char *instr_read_file(const char *path, size_t limit, size_t *size, struct instr_error *err);
