/* A result file that appears whole or not at all: written beside its place, then renamed. */
#pragma once

#include "common/error.h"

#include <stdbool.h>
#include <stdio.h>

struct instr_output {
    FILE *file;
    char *path;
    char *temporary; /* NULL for stdout, a pipe or a device, which are written directly */
    bool is_stdout;
};

/** A `path` of NULL or "-" means stdout. Refuses to replace a file of an OTF2 archive. A file
 *  that is replaced passes on its permissions. */
int instr_output_open(struct instr_output *out, const char *path, struct instr_error *err);

/** Fails if opening would, so that long work does not end with nowhere to put its result. */
int instr_output_check(const char *path, struct instr_error *err);

/** Reports any write that failed since the open, or else puts the file in place.
 *  Releases `out` either way. */
int instr_output_commit(struct instr_output *out, struct instr_error *err);

/** Removes what was written and releases `out`. Does nothing after a commit. */
void instr_output_discard(struct instr_output *out);

/** Opens, writes and commits. */
int instr_output_write(const char *path, const void *bytes, size_t size, struct instr_error *err);

/** Fails if `path` is the same file as `input`, which writing it would destroy. */
int instr_output_spares(const char *path, const char *input, struct instr_error *err);
