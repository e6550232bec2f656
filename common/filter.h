/* Filter files in Score-P's syntax: which regions are left out of a measurement.
 *
 *     SCOREP_FILE_NAMES_BEGIN
 *       EXCLUDE *_util.c
 *     SCOREP_FILE_NAMES_END
 *     SCOREP_REGION_NAMES_BEGIN
 *       EXCLUDE get* MANGLED _ZN4mesh*    # a comment
 *       INCLUDE getForces
 *     SCOREP_REGION_NAMES_END
 *
 * In each block the last matching pattern decides. A region is left out if either its file or its
 * name is excluded. */
#pragma once

#include <stdbool.h>
#include <stdio.h>

#ifdef __cplusplus
extern "C" {
#endif

#define INSTR_FILTER_MAX_RULES 100000
#define INSTR_FILTER_MAX_PATTERN 65536 /* bytes */

struct instr_error;
struct instr_filter;
struct instr_lines;

/** Reads the file at `path`. On failure returns NULL, with the line and the cause in `err`. */
struct instr_filter *instr_filter_load(const char *path, struct instr_error *err);

/** The same for text that is open already. The caller closes it. */
struct instr_filter *instr_filter_parse(struct instr_lines *lines, struct instr_error *err);

/** Ignores NULL. */
void instr_filter_free(struct instr_filter *filter);

/** Says whether a region is left out. A NULL filter excludes nothing; `mangled_name` and `file`
 *  may be NULL. A name also matches without its parameter list, and a file without its directory.
 *  Thread-safe. */
bool instr_filter_excludes(const struct instr_filter *filter, const char *name,
                           const char *mangled_name, const char *file);

/** Writes `name` as a pattern that matches it literally, with no blank or newline around it. */
void instr_filter_write_pattern(FILE *out, const char *name);

#ifdef __cplusplus
}
#endif
