/* Asks the kernel how long each thread ran, how long it waited for a core, and where it may run.
 * That is done only as a thread, the work or the process begins and ends. Callers are sheltered and
 * have room. */
#pragma once

#include "common/lock.h"
#include "trace/format/cores.h"

#include <sys/types.h>

struct instr_affinity {
    unsigned long words[INSTR_MOST_CORES / (8 * sizeof(long))];
};

struct instr_thread_cores {
    pid_t id; /* of the thread that has the location, or 0 */
    struct instr_core_use latest, sum;
    struct instr_affinity affinity;
};

struct instr_process_cores {
    instr_lock lock; /* guards these and each thread's, so we use one descriptor at a time */
    bool has_begun, is_over;
    uint64_t running_before;
    struct instr_placement placement;
    /* When a thread last ended. libomp ends its workers at exit, and then unpins the master. */
    struct instr_affinity masters_affinity;
};

struct instr_thread;

/** As the calling thread takes and leaves a location. */
void instr_cores_start(struct instr_thread *thread);
void instr_cores_stop(struct instr_thread *thread);

/** Journals the figures so far, unless those of the work are there. */
void instr_cores_save(void);
