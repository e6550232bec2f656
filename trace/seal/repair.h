/* Ends an event file that its process left open. Private to trace/. */
#pragma once

#include "trace/seal/left_trees.h"

struct instr_repair;

/** Reads the file up to its last whole event, and sets the location's times and count of events.
 *  Changes nothing on disk. Returns NULL on failure. */
struct instr_repair *instr_repair_scan(struct instr_run *run, uint32_t location, const char *path,
                                       struct instr_error *err);

/** Tells the run what the scan found to be lost. Unlike the others, this is for one thread at a
 * time. */
void instr_repair_note_losses(const struct instr_repair *repair);

/** Whether the thread's last event left it inside an MPI call. */
bool instr_repair_is_in_mpi(struct instr_repair *repair);

/** Cuts the file there, closes what is open at `time` or at its last event if that is later, adds
 * the thread's sums from its process's `trees`, and ends it. Repairing a repaired file changes
 * nothing. */
int instr_repair_finish(struct instr_repair *repair, uint64_t time,
                        const struct instr_left_trees *trees, struct instr_error *err);

/** Ignores NULL. */
void instr_repair_free(struct instr_repair *repair);

/** Which table of a location's definitions holds the ids of each kind in a journal. */
struct instr_mapped_kind {
    enum instr_definition_kind kind;
    enum instr_space space;
};
extern const struct instr_mapped_kind instr_mapped_kinds[9];
