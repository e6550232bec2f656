/* Checks a location's THREAD.profile, whose layout is in trace/format/profile_format.h. */
#pragma once

#include "common/error.h"
#include "trace/format/profile_format.h"

/** The largest file that is read: some 80 million call paths. */
#define INSTR_MAX_PROFILE_SIZE ((size_t)4 << 30)

/** A view of the file's bytes. All zeros is a location that recorded nothing. */
struct instr_profile_file {
    const struct instr_profile_header *header;
    uint32_t node_count;
};

/** `bytes` are aligned as by malloc. On success, every node lies within them, has a known kind, and
 *  has a parent that comes before it and is no quantity. `name` is for the message. */
int instr_profile_file_check(struct instr_profile_file *file, const char *name, const void *bytes,
                             size_t size, struct instr_error *err);

static inline const struct instr_profile_node *
instr_profile_file_node(const struct instr_profile_file *file, uint32_t index)
{
    return instr_profile_node(file->header, index);
}
