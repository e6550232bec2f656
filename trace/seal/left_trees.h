/* The call trees that a traced process left beside its events, for the sums in them that it did
 * not live to write. Private to trace/. */
#pragma once

#include "trace/format/profile_format.h"
#include "trace/seal/run.h"

/** By thread. All zeros is none. */
struct instr_left_trees {
    struct instr_map by_thread;
};

/** Loads those of one process. One that is damaged is left out. */
void instr_left_trees_load(struct instr_left_trees *trees, struct instr_run *run, uint32_t process);

/** After all processes: gives the run a note for each of those. */
void instr_left_trees_note_losses(struct instr_run *run);

/** NULL if the thread left none. The journal defines every id in it. */
const struct instr_profile_header *instr_left_tree(const struct instr_left_trees *trees,
                                                   uint32_t thread);

void instr_left_trees_free(struct instr_left_trees *trees);
