/* The tar layer of a .cubex. Ours, because real files have wrong checksums and stray blocks of
 * zeros that tar libraries refuse or stop at. */
#pragma once

#include <stdint.h>
#include <stdio.h>

#include "common/error.h"

#define CUBE_TAR_BLOCK 512
#define CUBE_TAR_MAX_SIZE ((UINT64_C(1) << 33) - 1) /* eleven octal digits */

struct cube_tar_entry {
    char name[101];
    const unsigned char *data;
    size_t size;
};

struct cube_tar_reader {
    const char *path; /* for messages */
    const unsigned char *data;
    size_t size, position;
};

/** Finds the next regular file. Returns 1, 0 at the end, or -1. */
int cube_tar_next(struct cube_tar_reader *reader, struct cube_tar_entry *entry,
                  struct instr_error *err);

/** A member is this header, `size` bytes, and the padding. Cube misreads whatever follows a member
 *  whose size is a multiple of CUBE_TAR_BLOCK, so avoid those. */
void cube_tar_write_header(FILE *out, const char *name, uint64_t size);
void cube_tar_write_padding(FILE *out, uint64_t size);
void cube_tar_write_end(FILE *out);
