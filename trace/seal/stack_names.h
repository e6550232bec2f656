/* Turns the addresses of sampled stacks into the run's frames: functions, inlined ones too, and
 * lines. Private to trace/. */
#pragma once

#include "trace/seal/run.h"
#include "trace/seal/stack_log.h"

struct instr_stack_namer *instr_stack_namer_new(struct instr_run *run);

/** Marks the rare functions, and frees it. */
void instr_stack_namer_finish(struct instr_stack_namer *namer);

/** Adds to the run's frames, regions and libraries. Each sample's frame becomes one of the run. */
void instr_stack_namer_add(struct instr_stack_namer *namer, uint32_t process,
                           struct instr_stack_log_contents *log);
