/* An output format of `instr export`: handlers for the walk of each process. */
#pragma once

#include "trace/read/walk.h"

#include <stdio.h>

/** The context of every handler. */
struct export_job {
    const struct instr_trace *trace;
    FILE *out;
    const bool *wanted; /* by process */
    void *state;        /* the format's own */
};

struct export_message {
    uint64_t id; /* the same at both ends */
    uint64_t time, bytes;
    uint32_t location;
    uint32_t peer; /* the other end's process */
    uint32_t comm, tag;
    bool is_send;
};

struct export_format {
    const char *name;
    void (*start)(struct export_job *job);
    struct instr_walk walk; /* only its handlers are set */

    /* These two may be NULL. The second gets every record but Enter and Leave. */
    void (*message)(const struct export_job *job, const struct export_message *end);
    void (*other)(const struct export_job *job, uint32_t location, const struct instr_event *event);

    void (*finish)(struct export_job *job); /* also frees the state */
};

extern const struct export_format export_perfetto, export_csv, export_folded;

/** Nanoseconds since the start of the trace. */
int64_t export_nanoseconds(const struct export_job *job, uint64_t tick);

static inline uint32_t export_rank(const struct export_job *job, uint32_t location)
{
    return job->trace->processes[job->trace->locations[location].process].rank;
}

/** Whether the record moves data other than by a message; if so, stores how much. */
bool export_transfer_bytes(const struct instr_record *record, uint64_t *bytes);

/** Value number `index` of a METRIC event. */
double export_counter_value(const struct export_job *job, const struct instr_event *event,
                            uint32_t index);

static inline uint32_t export_counter(const struct export_job *job, const struct instr_event *event,
                                      uint32_t index)
{
    return job->trace->counter_sets[event->record.counter_set].counters[index];
}

/** Prints `value` / 10^`decimals` exactly, and several times faster than printf. */
void export_put_fixed(FILE *out, int64_t value, int decimals);
