/* The process as a part of a job: its state, its messages, and what MPI tells it.
 * Thread-safe; errno is preserved. */
#pragma once

#include "common/error.h"
#include "measurement/api/api.h"

#include <limits.h>
#include <stdbool.h>
#include <stdint.h>

enum instr_mode { INSTR_MODE_OFF, INSTR_MODE_TRACE, INSTR_MODE_PROFILE };

/** What the user asked for. It never changes, and holds even if recording fails, so ranks can base
 *  collective operations on it. A build system's test program has INSTR_MODE_OFF. Creates no
 *  file. */
INSTR_EXPORT enum instr_mode instr_mode(void);

/** Whether this process has begun to record, and not yet ended. False in a child of vfork. Makes a
 *  system call. */
INSTR_EXPORT bool instr_job_is_recording(void);

/** Says "instr: TEXT" on stderr, once per job. Before instr_job_join, only the launcher's first
 *  rank speaks; after it, the first rank to come to that text. */
INSTR_EXPORT void instr_say_once(const char *format, ...) INSTR_PRINTF(1, 2);

/** The same, if INSTR_INFO is on. */
INSTR_EXPORT void instr_info(const char *format, ...) INSTR_PRINTF(1, 2);

/** Keeps a sentence for every report on this run. Equal ones are given once. */
INSTR_EXPORT void instr_note(const char *format, ...) INSTR_PRINTF(1, 2);

/** Has `hook` called when a process that has recorded exits: after the program's exit handlers and
 *  static destructors, while events are still accepted. Other threads may still run. Hooks run in
 *  reverse order; false means that there are too many. */
INSTR_EXPORT bool instr_at_exit(void (*hook)(void));

/** As open(2), for a file in this process's directory. Starts recording if need be. Unlike the rest
 *  of this header it sets errno, and fails if the process does not record. */
INSTR_EXPORT int instr_job_open(const char *name, int flags);

/** As MPI_Init begins. A process that ends from here on is a rank whose job has failed. */
INSTR_EXPORT void instr_job_expect(void);

struct instr_job {
    uint32_t token; /* tells it from other jobs that had its directory */
    char experiment[PATH_MAX];
};

/** In MPI_Init, on rank 0: claims the experiment's directory. On failure it says why, and stores
 *  an empty string. Either result goes to every rank. */
INSTR_EXPORT void instr_job_claim(struct instr_job *job);

/** Then on every rank: moves into the experiment, or stops recording if there is none. */
INSTR_EXPORT void instr_job_join(const struct instr_job *job, uint32_t rank, uint32_t size);

/** As MPI_Init returns, and as MPI_Finalize begins. The use of the cores counts between the two. */
INSTR_EXPORT void instr_job_begin_work(void);
INSTR_EXPORT void instr_job_end_work(void);

/** In MPI_Finalize, on every rank. Recording goes on. Only after this does rank 0, when it exits,
 *  wait for the others and seal the experiment. */
INSTR_EXPORT void instr_job_finalize(void);

/** At this process's `time`, adding `offset` gives rank 0's time. See instr_clock_identity. */
INSTR_EXPORT void instr_job_clock_offset(uint64_t time, int64_t offset, uint64_t deviation);

/** The nanoseconds since this process began to be measured. */
INSTR_EXPORT uint64_t instr_job_age(void);

/** One moment, the same for all ranks, in this process's ticks; and rank 0's age then. Windows are
 *  counted from these. */
INSTR_EXPORT void instr_job_set_epoch(uint64_t time, uint64_t age);

/** In MPI_Abort, before the real call: saves what is still in memory, and notes the code. */
INSTR_EXPORT void instr_job_abort(int code);
