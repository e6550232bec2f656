/* The spans of a script that are not written yet. The thread is claimed or held. */
#pragma once

#include "measurement/api/script.h"
#include "measurement/record/thread.h"

struct instr_spans {
    size_t count;
    /* Successive spans at one place, so that one call never fills the list. */
    struct instr_stay {
        const struct instr_callers *callers;
        uint64_t first_end, end, samples;
        uint64_t ticks[INSTR_SPAN_STOPPED + 1];
    } items[64];
};

INSTR_INLINE bool instr_script_has_spans(const struct instr_thread *thread)
{
    return thread->spans && thread->spans->count;
}

/** Writes what lies before `time`, when a call began, and drops the rest. No poll is unwritten. */
void instr_script_write(struct instr_thread *thread, uint64_t time);
