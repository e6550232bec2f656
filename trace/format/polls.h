/* Failed polls are recorded as one visit of no length, while their time still lies with the caller.
 * A profile unfolds them as it records, and the analyzer as it reads. */
#pragma once

#include "trace/format/records.h"

struct instr_polls {
    uint64_t count, ticks;
};

/** Returns false unless the attributes of an Enter tell of polls. Otherwise corrects `*visits`,
 * which has counted the Enter, and moves the polls' time from `*caller_ticks` to `polls`. */
static inline bool instr_unfold_polls(const struct instr_attribute *attributes, size_t count,
                                      uint64_t *visits, uint64_t *caller_ticks,
                                      struct instr_polls *polls)
{
    bool is_folded = false;
    *polls = (struct instr_polls){0};
    for (size_t i = 0; i < count; i++) {
        is_folded |= attributes[i].id == INSTR_ATTRIBUTE_POLL_COUNT;
        if (attributes[i].id == INSTR_ATTRIBUTE_POLL_COUNT)
            polls->count = attributes[i].value;
        else if (attributes[i].id == INSTR_ATTRIBUTE_POLL_TICKS)
            polls->ticks =
                attributes[i].value < *caller_ticks ? attributes[i].value : *caller_ticks;
    }
    if (is_folded) {
        *visits += polls->count - 1;
        *caller_ticks -= polls->ticks;
    }
    return is_folded;
}
