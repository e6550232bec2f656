/* The environment in which `instr run` and `instr blas` start a program. */
#pragma once

#include "common/text.h"
#include "symbols/linkage.h"

struct instr_launch {
    const char *program; /* its path */
    struct instr_linkage linkage;
    struct instr_text preload; /* what goes before the user's own LD_PRELOAD */
    bool preloads_by_name;
};

/** Finds out what `program` is linked with. Keeps the pointer. */
void instr_launch_begin(struct instr_launch *launch, const char *program);
void instr_launch_free(struct instr_launch *launch);

/** Adds one of our libraries to the preloaded ones. False if this installation lacks it. */
bool instr_launch_preload(struct instr_launch *launch, const char *name);

/** Puts the libraries that were added, of which there must be one, into the environment. */
void instr_launch_set_preload(const struct instr_launch *launch);

/** A message from the job's first rank only. */
void instr_launch_say(const char *format, ...) INSTR_PRINTF(1, 2);

/** Preloads the adapter for `abi`: "openmpi", "mpich", "none" or "auto". False, after a message,
 *  if the one that was named is missing. */
bool instr_launch_add_mpi(struct instr_launch *launch, const char *abi);

/** Preloads the adapter for Python, and makes our module importable. */
void instr_launch_add_python(struct instr_launch *launch);

/** Makes libomp stand in for libgomp if `is_wanted` and that is safe. */
void instr_launch_choose_openmp(struct instr_launch *launch, bool is_wanted);
