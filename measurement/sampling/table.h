/* This process's samples, counted by address in a table of fixed size
 * (trace/format/samples_format.h). */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/** Starts an empty table in memory; in a forked child, a new one. False when out of memory. */
bool instr_sample_table_create(uint32_t hz);

/** For the signal handler, which has room. */
void instr_sample_table_count(uintptr_t address, uint64_t periods);

void instr_sample_table_miss_thread(void);
void instr_sample_table_mark_yielded(void);
double instr_sample_table_seconds(void);

/* The callers of these are sheltered. */

/** Adds time that passed without a sample. */
void instr_sample_table_count_placeless(uint64_t periods);

/** Moves the table to the live area. Returns 0 or an errno value. */
int instr_sample_table_attach(void);

/** Where it lies there, or NULL. */
struct instr_part *instr_sample_table_part(void);

/** Later samples are dropped. */
void instr_sample_table_close(void);
