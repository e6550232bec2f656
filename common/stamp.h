/* Tells a file from a later build of it. */
#pragma once

#include "common/phrase.h"

#include <sys/stat.h>

enum { INSTR_STAMP_SIZE = 48 };

/** "SIZE@MTIME". Safe in a signal handler. */
static inline void instr_file_stamp(const struct stat *file, char stamp[INSTR_STAMP_SIZE])
{
    struct instr_phrase phrase = instr_phrase_in(stamp, INSTR_STAMP_SIZE);
    instr_phrase_add_number(&phrase, (uint64_t)file->st_size);
    instr_phrase_add(&phrase, "@");
    instr_phrase_add_number(&phrase, (uint64_t)file->st_mtime);
}
