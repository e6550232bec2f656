/* Finds the directories of a run's processes, also those that never moved into an experiment.
 * Private to trace/. */
#pragma once

#include "common/error.h"
#include "common/vec.h"
#include "trace/seal/listing.h"

#include <limits.h>
#include <stdint.h>

struct instr_pieces {
    char name[PATH_MAX]; /* of the experiment; if it is yet to be claimed, the wish */
    bool is_claimed, is_numbered;
    INSTR_VEC(char *) directories;            /* by rank; NULL for one that is nowhere */
    INSTR_VEC(struct instr_listing) listings; /* by rank, once the processes have been awaited */
    bool uses_mpi;
    uint32_t stray_count; /* of those that lie outside the experiment */
};

/** Whether `path` is a process's staging directory. */
bool instr_is_staging(const char *path);

/** Stores the newest staging directory that was meant to become `path`. False if there is none.
 *  With `only_dead`, those of running processes are passed over. */
bool instr_unclaimed_find(const char *path, bool only_dead, char staging[PATH_MAX]);

/** Looks, and changes nothing. `path` is an experiment, the name that one was meant to get, or a
 *  staging directory. Of several runs that wished for the name it takes the newest, or with
 *  `prefers_dead` the newest that has ended. Free `pieces` also after a failure. */
int instr_pieces_find(struct instr_pieces *pieces, const char *path, bool prefers_dead,
                      struct instr_error *err);

/** Claims the experiment if need be, and moves the strays in. Their processes have ended. */
int instr_pieces_join(struct instr_pieces *pieces, struct instr_error *err);

void instr_pieces_free(struct instr_pieces *pieces);

/** Returns a new string. */
char *instr_process_directory(const char *experiment, uint32_t rank);
