/* This process's samples, counted by address in a table of fixed size
 * (trace/format/samples_format.h). */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/** Starts an empty table in memory; in a forked child, a new one. False when out of memory. */
bool instr_sample_table_create(uint32_t hz);

/** For the signal handler, with all signals blocked. */
void instr_sample_table_count(uintptr_t address, uint64_t periods);

void instr_sample_table_miss_thread(void);
void instr_sample_table_mark_yielded(void);
double instr_sample_table_seconds(void);

/* The callers of these are sheltered. */

/** Adds time that passed without a sample. */
void instr_sample_table_count_placeless(uint64_t periods);

/** Gives the table a file in the process's directory. Returns 0 or an errno value. */
int instr_sample_table_attach(void);

/** Writes the file, unless it is mapped. With `is_last`, later samples are dropped. */
void instr_sample_table_save(bool is_last);
