/* Reads a list of counters on one thread. */
#pragma once

#include "common/error.h"
#include "measurement/counters/counter.h"

struct instr_counter_reader;

/** Starts the counters on the calling thread, or returns NULL. Keeps the pointer `counters`. */
struct instr_counter_reader *instr_reader_open(const struct instr_counter *counters, size_t count,
                                               struct instr_error *why);

/** Stores the running totals. One of PAPI's that cannot be read repeats its last value; if the
 *  kernel's cannot, nothing is stored and it returns false. */
bool instr_reader_read(struct instr_counter_reader *reader, uint64_t *values);

/** Whether the counter has given a value yet. A software-defined event has none until the program
 *  registers it. */
bool instr_reader_has_value(const struct instr_counter_reader *reader, size_t counter);

void instr_reader_close(struct instr_counter_reader *reader);

/** Closes the reader of a thread that is ending. */
void instr_reader_end_thread(struct instr_counter_reader *reader);

/** Whether these counters can be counted at the same time. */
bool instr_counters_fit(const struct instr_counter *counters, size_t count,
                        struct instr_error *why);
