/* The call stacks of one location, in segments of the live area (trace/format/stacks_format.h).
 * Only its own thread adds to a log. Callers have room. */
#pragma once

#include "common/map.h"
#include "measurement/sampling/unwind.h"
#include "trace/format/live_format.h"

struct instr_stack_log {
    struct instr_unwinder *unwinder;
    struct instr_map known; /* modules and frames, by a hash of what they are, to their numbers */
    uint32_t module_count, frame_count;
    uint64_t sample_count;
    uint32_t thread;
    bool has_callers; /* calls are placed under their callers, as by `instr run` */
    bool is_early;    /* its thread has no location yet, so the segments lie in ordinary memory */
    bool is_full;
    /* They double in size, up to a limit. */
    uint32_t part_count;
    struct instr_part *parts[64];
};

/** NULL when out of memory. */
struct instr_stack_log *instr_stack_log_new(bool has_callers);

/** Gives the log to a location, and moves what it has to the live area. */
void instr_stack_log_attach(struct instr_stack_log *log, uint32_t thread);

/** Adds `sample`, whose kind and frame it sets. */
void instr_stack_log_add(struct instr_stack_log *log, const struct instr_stack_trace *trace,
                         struct instr_stack_record sample);
