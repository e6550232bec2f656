/* What the measurement needs from measurement/counters/. While any of these runs, the thread's
 * probes and wrappers record nothing, so they may call malloc, pthreads and instr_say_once. */
#pragma once

#include "trace/format/definition.h"

#include <stdbool.h>
#include <stddef.h>

/** One thread's running counters. */
struct instr_counter_reader;

/** Decides what to count, from the environment, and says what cannot be. Returns how many counters
 *  there are, at most INSTR_MAX_COUNTERS, and their definitions, which must stay valid. Called
 *  once, before the first event of the process. A forked child counts nothing. */
size_t instr_counters_select(const struct instr_counter_def **counters);

/** Starts the counters on the calling thread, if any were selected. With NULL, the thread goes
 *  without. */
struct instr_counter_reader *instr_counters_start(void);

/** Stores each counter's value, before every Enter and Leave. Only called on the reader's own
 *  thread. On failure the previous values are repeated. May change errno. */
bool instr_counters_read(struct instr_counter_reader *reader, uint64_t *values);

/** Called on the reader's own thread when that ends, but not when the process does. */
void instr_counters_stop(struct instr_counter_reader *reader);
