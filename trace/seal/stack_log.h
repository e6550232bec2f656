/* Reads the log of call stacks that a process has left (trace/format/stacks_format.h). */
#pragma once

#include "common/error.h"
#include "common/map.h"
#include "common/vec.h"
#include "trace/format/stacks_format.h"

/** Every reference in a record is valid. A frame's index is its number less INSTR_FIRST_FRAME. */
struct instr_logged_thread {
    uint32_t thread;
    INSTR_VEC(const char *) modules; /* they point into the log's bytes */
    INSTR_VEC(struct instr_stack_record) frames, samples;
};

struct instr_stack_log_contents {
    INSTR_VEC(struct instr_logged_thread) threads;
    bool lacks_callers;
};

/** Starts from zeros. What precedes a fault is kept. `name` stands for the file in messages. */
int instr_stack_log_parse(struct instr_stack_log_contents *log, const char *name, const char *bytes,
                          size_t size, struct instr_error *err);

void instr_stack_log_free(struct instr_stack_log_contents *log);
