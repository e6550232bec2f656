/* The files of a process, and the visits that stand for calls on them. */
#pragma once

#include "measurement/api/io.h"
#include "measurement/record/places.h"

/** One call, or several alike. */
struct instr_file_calls {
    struct instr_io_function *function;
    struct instr_known_region *known;
    const struct instr_callsite *callsite;
    struct instr_io_file *file;
    uint64_t count, bytes, ticks;
    const struct instr_callers *callers; /* a script's, or NULL */
};

/** Writes them as one visit that begins at `time`. The thread is claimed or held. */
void instr_file_calls_write(struct instr_thread *thread, const struct instr_file_calls *calls,
                            uint64_t time);

/** Whether a call that returns to `caller` is the program's. The thread is claimed. */
bool instr_file_call_is_programs(const struct instr_thread *thread, const void *caller);
