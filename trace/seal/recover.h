/* Turns the files that a run's processes left into a finished experiment. A clean exit and the
 * recovery of a killed job take this same way. */
#pragma once

#include <limits.h>

#include "trace/read/reader.h"

/** A run whose journals have been read and unified. */
struct instr_run;

/** The unified definitions, with addresses turned into names. Process i is rank i. */
const struct instr_trace *instr_run_definitions(const struct instr_run *run);

/** Maps a local id of `process` to an index of the definitions. `kind` is an INSTR_DEF_* that has
 *  ids. Returns INSTR_NO_ID if the journal does not define it. */
uint32_t instr_run_map(const struct instr_run *run, uint32_t process, unsigned kind, uint32_t id);

/** Stores the path of a location's own file, such as its INSTR_PROFILE_SUFFIX. It may not exist. */
void instr_run_thread_file(const struct instr_run *run, uint32_t location, const char *suffix,
                           char path[PATH_MAX]);

struct instr_recover_options {
    double wait_seconds; /* for processes that are still running */
    bool force;          /* take every process for dead */
};

struct instr_recovery {
    char directory[PATH_MAX]; /* differs from the one asked for if the run had yet to claim it */
    char result[PATH_MAX];    /* the anchor file, the profile or memory.jsonl */
    char unclaimed[PATH_MAX]; /* if was_sealed: a later run that died before it had a name, or "" */
    bool is_profile;
    bool is_memory_run;
    bool was_sealed; /* there was nothing to do, and the counts are zero */
    bool is_live;    /* the reason for a failure: a process is still running */
    uint32_t processes, unfinished_processes, missing_processes;
    uint64_t events;

    /** A run in profile mode, whose `result` the caller is to write; else NULL. */
    struct instr_run *profile;
    int lock;
};

/** Seals `path`: an experiment, the name that one was meant to get, or a staging directory. Can be
 *  repeated, interrupted, and run by several processes at once. Refuses a live run. */
int instr_recover(const char *path, const struct instr_recover_options *options,
                  struct instr_recovery *recovery, struct instr_error *err);

/** Ends a recovery that returned a `profile`. The run's own files go only if `is_written`. */
void instr_recover_release(struct instr_recovery *recovery, bool is_written);

/** Gives back the disk space that the journals reserved, for a second try on a full disk. */
void instr_run_release_reserves(const struct instr_run *run);

/** For tools that read traces. If `path` (which may also be the missing anchor file) names an
 *  unsealed run, seals it and says so on stderr. Stores what to give to instr_trace_open: the new
 *  anchor, or else `path` itself. */
int instr_recover_if_needed(const char *path, char trace_path[PATH_MAX], struct instr_error *err);
