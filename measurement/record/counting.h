/* Reads the counters of measurement/counters/ on behalf of each location. */
#pragma once

#include "measurement/record/thread.h"
#include "trace/format/encode.h"

struct instr_counting {
    struct instr_counter_reader *reader; /* NULL between threads */
    uint32_t set, count;
    uintptr_t deep_begin, deep_end; /* where the thread's stack has room for a reading */
    /* Running totals over all threads that have had this location. */
    uint64_t values[INSTR_MAX_COUNTERS];
    uint64_t before[INSTR_MAX_COUNTERS];  /* their part from earlier threads */
    uint64_t charged[INSTR_MAX_COUNTERS]; /* their part that the profile has */
};

/* The callers of these three are sheltered. */

/** Chooses the process's counters and defines them. */
void instr_counting_select(void);

/** Starts the calling thread's counters, if there are any. */
void instr_counting_start(struct instr_thread *thread);
void instr_counting_stop(struct instr_thread *thread);

/** Updates `values` if there is a reader. */
void instr_counting_read(struct instr_counting *counting);
