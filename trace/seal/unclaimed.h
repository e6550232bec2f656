/* Finds runs that died in their staging directories, before they had a name. Private to trace/. */
#pragma once

#include "trace/seal/recover.h"

/** Whether `path` is a process's staging directory. */
bool instr_is_staging(const char *path);

/** Stores the newest staging directory that was meant to become `path`. False if there is none.
 *  With `only_dead`, those of running processes are passed over. */
bool instr_unclaimed_find(const char *path, bool only_dead, char staging[PATH_MAX]);

/** Moves `staging`, and those of the other ranks of its job, into an experiment, whose name it
 *  stores in `recovery->directory`. That is `wanted`, or if NULL the name that the run wished for.
 */
int instr_unclaimed_adopt(const char *staging, const char *wanted, bool force,
                          struct instr_recovery *recovery, struct instr_error *err);

/** Fails with the message for a live run, and frees `reason`. */
int instr_refuse_live(const char *path, char *reason, struct instr_recovery *recovery,
                      struct instr_error *err);
