/* Turns the tables of addresses that sampled processes left into a profile by function and line:
 * the instr.samples.json of docs/formats/results.md. */
#pragma once

#include "common/error.h"
#include "trace/read/stacks.h"

#include <jansson.h>
#include <stdbool.h>
#include <stdint.h>

/** Beside a trace, for the analyzer to take into its result. */
#define INSTR_SAMPLES_SIDE_FILE "samples.json"

struct instr_sample_sum;

struct instr_sample_sum *instr_sample_sum_new(void);
void instr_sample_sum_free(struct instr_sample_sum *sum);

/** Adds the contents of one process's file, which `name` stands for in messages, or nothing. */
int instr_sample_sum_add(struct instr_sample_sum *sum, uint32_t rank, const char *name,
                         const void *bytes, size_t size, struct instr_error *err);

/** Reads the binaries that the tables name. NULL if no table was added. */
json_t *instr_sample_sum_json(struct instr_sample_sum *sum);

struct instr_run;

/** Sums a run's tables, and notes in it what they lack. With `writes_file`, stores the profile in
 *  the run's directory; otherwise instr_run_samples has it. */
int instr_run_gather_samples(struct instr_run *run, bool writes_file, struct instr_error *err);

/** The profile, which belongs to the run, or NULL. */
json_t *instr_run_samples(const struct instr_run *run);

/** The frames of a profile's call stacks, and the samples of one of its locations. */
const struct instr_stacks *instr_run_stacks(const struct instr_run *run);
const instr_stack_tallies *instr_run_tallies(const struct instr_run *run, uint32_t location);
