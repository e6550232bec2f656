/* The call-stack samples beside a sealed trace (trace/format/stacks_format.h). */
#pragma once

#include "common/vec.h"
#include "trace/format/stacks_format.h"
#include "trace/read/reader.h"

/** All zeros is a run without samples. Regions and call sites are the trace's, and are valid. */
struct instr_stacks {
    bool is_unprobed;
    INSTR_VEC(struct instr_stack_frame) frames;
    INSTR_VEC(struct instr_stacks_library) libraries;
    INSTR_VEC(struct instr_stacks_location) locations; /* the trace's; or none */
    char *path;
};

typedef INSTR_VEC(struct instr_stack_sample) instr_stack_samples;

/** What a profile has instead: the samples of one stack, in one node of a thread's call tree. */
struct instr_stack_tally {
    uint32_t node, frame;
    uint64_t samples, microseconds, unblocked_microseconds;
};

typedef INSTR_VEC(struct instr_stack_tally) instr_stack_tallies;

/** Succeeds if the trace has no such file. After a failure, `stacks` is empty. */
int instr_stacks_open(struct instr_stacks *stacks, const struct instr_trace *trace,
                      struct instr_error *err);

/** Those of one location, in order of time, each with a valid frame. Threads may share `stacks`. */
int instr_stacks_read(const struct instr_stacks *stacks, uint32_t location,
                      instr_stack_samples *samples, struct instr_error *err);

void instr_stacks_free(struct instr_stacks *stacks);
