/* Reads a whole file into memory. */
#pragma once

#include "common/error.h"

#include <stddef.h>

/** Returns the file's bytes with a zero byte after them, for the caller to free, or NULL
 *  on failure. Refuses more than `limit` bytes. Works on pipes, and never exits. */
char *instr_read_file(const char *path, size_t limit, size_t *size, struct instr_error *err);

/** Reads what fits of a file in /proc or /sys, and ends it with a zero. Returns its length, which
 *  is 0 if it cannot be read. Safe in a signal handler. */
size_t instr_read_kernel_file(const char *path, char *text, size_t capacity);
