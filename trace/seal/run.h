/* A run between its journals and its archive. Private to trace/.
 *
 * recover.c leads, and load.c reads. unify*.c fold the journals, one at a time, into a struct
 * instr_trace; run_clock.c settles the time base; repair.c ends the event files that were left
 * open; seal.c and write_definitions.c write the archive. */
#pragma once

#include "symbols/binary.h"
#include "trace/read/stacks.h"
#include "trace/read/storage.h"
#include "trace/seal/journal_reader.h"
#include "trace/seal/leftovers.h"
#include "trace/seal/pieces.h"
#include "trace/seal/recover.h"

enum { INSTR_MAX_RANKS = 1 << 22 };

typedef INSTR_VEC(uint32_t) instr_indices;

struct instr_run_process {
    instr_indices maps[INSTR_DEF_PROCESS]; /* by kind: local ids to indices */
    INSTR_VEC(struct instr_clock_offset_def) offsets;
    struct instr_clock_def first_clock, last_clock;
    uint64_t realtime;
    uint64_t end_time; /* 0 if it never said */
    uint64_t pulse;    /* up to this time it lived, and its files have every event; or 0 */
    bool has_clock, shares_our_boot;
    struct instr_map joins; /* by a team's index: when a thread under repair last joined one */
    char *lender;           /* in a copy of a run: the directory that has its event files */
    struct instr_listing listing;
};

struct instr_run_location {
    uint32_t thread;
    struct instr_location_end_def end; /* `size` is 0 until the file is known to be whole */
    uint64_t first_time;
    uint64_t promised_size;       /* of a file that was left open, or 0 */
    struct instr_wait_note *note; /* from the pulse, or NULL */
    struct instr_loan loan;
    bool has_lost_tree;          /* its file is unreadable, or shorter than promised */
    instr_stack_tallies tallies; /* of a profile */
};

struct instr_run_module {
    struct instr_module *code; /* NULL for one that was rebuilt since the run */
    struct instr_binary *binary;
    bool has_opened_binary;
};

/** A member's word on a communicator whose leader has not listed the members yet. */
struct instr_comm_claim {
    uint32_t comm, process, rank, size, leader;
};

struct instr_run {
    char *directory;
    struct instr_trace *trace;
    bool is_profile;
    uint32_t journal_version;
    bool keeps_loans;    /* a copy goes on reading the run's own event files, but for their ends */
    bool keeps_journals; /* something in them could not be used */
    INSTR_VEC(struct instr_run_process) processes;
    INSTR_VEC(struct instr_run_location) locations;

    /* For each kind of definition, the distinct ones in the order of the trace's array. */
    struct instr_keys distinct[INSTR_DEF_PROCESS];
    struct instr_keys hosts, metadata_keys, notes;
    INSTR_VEC(struct instr_run_module) modules;
    INSTR_VEC(struct instr_comm_claim) claims;
    struct json_t *samples;     /* see samples.h */
    struct instr_stacks stacks; /* its locations are only those that were written */
    struct instr_map names;     /* a kept symbol's address to its readable name */
};

/** What the unification of one journal has at hand. */
struct instr_unifying {
    struct instr_run *run;
    const struct instr_journal_contents *journal;
    uint32_t process;
    struct instr_map locations;  /* by thread */
    struct instr_map members;    /* of teams: team << 32 | index, to the thread */
    struct instr_map team_sizes; /* by team: one more than the highest of those indices */
    struct instr_map points; /* of topologies: topology << 32 | location, to the index plus one */
};

/** Returns a run of `process_count` processes, to be added in order and then finished. */
struct instr_run *instr_run_new(const char *directory, uint32_t process_count, bool uses_mpi);
void instr_run_add_journal(struct instr_run *run, const struct instr_journal_contents *journal);
/** For the process that was added last. */
void instr_run_add_pulse(struct instr_run *run, const struct instr_pulse_contents *contents);
void instr_run_finish(struct instr_run *run);
void instr_run_free(struct instr_run *run);

void instr_run_note(struct instr_run *run, const char *text);

/** Notes that some of what a process recorded is lost, however it ended. */
void instr_run_mark_cut(struct instr_run *run, uint32_t process, const char *note);

/** Reads and unifies the journals of `pieces`, which lie in `directory`. In a copy, `lives` has the
 *  state of each process of the original; otherwise it is NULL, and the run takes over
 *  the listings. Returns NULL on failure. */
struct instr_run *instr_run_load(const char *directory, struct instr_pieces *pieces,
                                 const enum instr_life *lives, struct instr_error *err);

/** Finds the index of the definition with this key. Returns true if it is new: the caller then
 *  appends it to the trace. A key must have no padding. */
bool instr_run_is_new(struct instr_run *run, unsigned kind, const void *key, size_t size,
                      uint32_t *index);

static inline uint32_t instr_unifying_map(const struct instr_unifying *unifying, unsigned kind,
                                          uint32_t id)
{
    return instr_run_map(unifying->run, unifying->process, kind, id);
}

/** Reads from the first of the journal's `binaries` what built it. Returns a new string, or NULL.
 */
char *instr_unify_compiler(const struct instr_unifying *unifying, const char *binaries);

/* Each returns the index of a definition, or INSTR_NO_ID if it cannot be used. */
uint32_t instr_unify_module(struct instr_unifying *unifying, const char *path);
uint32_t instr_unify_region(struct instr_unifying *unifying, const struct instr_region_def *given);
uint32_t instr_unify_callsite(struct instr_unifying *unifying,
                              const struct instr_callsite_def *site);

/* The same for what is named already. The first does not add the region. */
uint32_t instr_run_find_region(struct instr_run *run, const struct instr_region_def *region);
uint32_t instr_run_add_region(struct instr_run *run, const struct instr_region_def *region);
uint32_t instr_run_add_sampled(struct instr_run *run, const struct instr_code_place *function);
uint32_t instr_run_add_callsite(struct instr_run *run, const char *file, uint32_t line);

/** Opens the file of one of the run's modules for its routines, which takes longer. May be NULL. */
const struct instr_binary *instr_run_binary(struct instr_run *run, uint32_t index);

/** "FILE+0xSTART", for the function without a symbol that holds `offset`. */
const char *instr_run_stripped_name(struct instr_run *run, uint32_t module, uint64_t offset);

/** Needs the settled clocks. Adds regions and call sites. */
void instr_run_gather_stacks(struct instr_run *run);

/** The same for groups, communicators, teams, windows, files, topologies, and facts about them. */
uint32_t instr_unify_communication(struct instr_unifying *unifying,
                                   const struct instr_entry *entry);

/** After the last journal: fills in the members that needed all of them. */
void instr_unify_finish_communication(struct instr_run *run);

static inline uint64_t instr_run_chunk_size(const struct instr_run *run)
{
    return run->journal_version == 1 ? 1 << 20 : INSTR_CHUNK_SIZE;
}

/** Sets the trace's rate, and leaves each process with no offsets or with two or more. */
void instr_run_settle_clocks(struct instr_run *run);

/** Gives the processes that are still running one end, up to which all of them are known. */
void instr_run_settle_horizon(struct instr_run *run);

/** From a process's ticks to rank 0's, and back. */
uint64_t instr_run_global_time(const struct instr_run_process *process, uint64_t local_time);
uint64_t instr_run_local_time(const struct instr_run_process *process, uint64_t global_time);

/** Writes the archive of a finished run. The anchor appears last. */
int instr_run_seal(struct instr_run *run, struct instr_error *err);

/** Writes the result of a memory run instead, and counts the processes that left no footprints. */
int instr_run_seal_memory(const struct instr_run *run, const char *path, uint32_t *missing,
                          struct instr_error *err);

/** Has libotf2 begin the archive `name` in `directory`, of which it creates only the directory of
 * that name. That must not exist, and the caller may take it away. Returns NULL on failure. */
struct OTF2_Archive_struct *instr_archive_begin(const struct instr_trace *trace,
                                                const char *directory, const char *name,
                                                struct instr_error *err);

/** Writes the anchor and the global definitions, and closes the archive. The first group of each
 *  paradigm must list all its locations. */
int instr_archive_finish(struct OTF2_Archive_struct *archive, const struct instr_trace *trace,
                         struct instr_error *err);

/** Closes it instead, which may leave an anchor. Ignores NULL. */
void instr_archive_abandon(struct OTF2_Archive_struct *archive);
