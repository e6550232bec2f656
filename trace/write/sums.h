/* Turns the quantities in a location's call tree, such as logged flops, into events: visits of no
 * length with a POLL_COUNT of 0, whose innermost Leave carries the sum. A process does this as it
 * exits, and sealing does it for one that could not. Uses no heap. */
#pragma once

#include "trace/format/profile_format.h"
#include "trace/format/records.h"

struct instr_sum_writer {
    void *context;
    /** The call tree of a thread of the process, or NULL. */
    const struct instr_profile_header *(*tree_of)(void *context, uint32_t thread);
    /** Writes an Enter or Leave. */
    void (*write)(void *context, const struct instr_record *record,
                  const struct instr_attribute *attributes, size_t count);
};

/** Writes the sums of `thread`, always in the same order, but for the first `written` of them. */
void instr_sums_write(const struct instr_sum_writer *writer, uint32_t thread, uint64_t written);
