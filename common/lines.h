/* The lines of a text file as people save it: LF, CRLF or CR, with or without a BOM.
 * Safe inside the user's program: it never exits. */
#pragma once

#include "common/error.h"

#include <stddef.h>

enum { INSTR_TEXT_FILE_LIMIT = 16 << 20 };

struct instr_lines {
    const char *path;
    long number; /* of the line last returned, from 1 */
    char *buffer, *next;
};

/** Refuses a file that is not text, or is over the limit. UTF-16 with a BOM becomes UTF-8.
 *  Keeps the pointer `path`. There is nothing to close after a failure. */
int instr_lines_open(struct instr_lines *lines, const char *path, struct instr_error *err);

/** The same for text in memory, which it copies. `name` stands for the file in messages. */
int instr_lines_open_memory(struct instr_lines *lines, const char *name, const void *bytes,
                            size_t size, struct instr_error *err);

/** Returns the next line without its ending, or NULL after the last. The caller may
 *  change it, and it lives until the close. */
char *instr_lines_next(struct instr_lines *lines);

void instr_lines_close(struct instr_lines *lines);
