/* Copies a run that may be going on, without changing it. Private to trace/. */
#pragma once

#include "trace/seal/liveness.h"
#include "trace/seal/pieces.h"

/** Fills `target`/processes with all but the event files, which sealing borrows, and stores the
 *  state of each rank in `lives`. */
int instr_pieces_copy(const struct instr_pieces *pieces, const char *target, enum instr_life *lives,
                      struct instr_error *err);

/** Copies the bytes up to `to`, or to the file's end for UINT64_MAX, to the same place in `fd`.
 *  Returns 0, or -1 with errno set. */
int instr_file_copy(const char *path, int fd, uint64_t from, uint64_t to);
