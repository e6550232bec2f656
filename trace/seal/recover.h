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

/** Until when the region that was open at a process's last event is known to have lasted, in its
 *  ticks; 0 if that is no later. */
uint64_t instr_run_known_until(const struct instr_run *run, uint32_t index, bool is_in_mpi);

struct instr_recover_options {
    double wait_seconds; /* for processes that are still running */
    bool force;          /* take every process for dead */
    bool is_at_exit;     /* the run's own rank 0 is waiting */
    const char *copy;    /* a new directory, for the result of the run so far; or NULL */
};

struct instr_recovery {
    char directory[PATH_MAX]; /* differs from the one asked for if the run had yet to claim it */
    char result[PATH_MAX];    /* the anchor file, the profile or memory.jsonl */
    char unclaimed[PATH_MAX]; /* if was_sealed: a later run that died before it had a name, or "" */
    bool is_profile;
    bool is_memory_run;
    bool was_sealed; /* there was nothing to do, and the counts are zero */
    bool is_live;    /* the reason for a failure: a process is still running */
    uint32_t processes, unfinished_processes, missing_processes, running_processes;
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

/** What a reader was given in place of a run that may still be going on. */
struct instr_look {
    bool is_copy; /* the trace lies in a temporary directory, and only this process can read it */
    bool is_running; /* otherwise nothing has been heard of the run for a while */
    char experiment[PATH_MAX];
};

/** For tools that read traces: as instr_trace_open, but `path` may also name an unsealed run, or
 *  its missing anchor file. A run that is known to have ended is sealed first. Any other is left
 *  as it is, and the trace is a copy of it so far. Says either on stderr. */
struct instr_trace *instr_recover_and_open(const char *path, struct instr_look *look,
                                           struct instr_error *err);
