/* The threads' processor time and their waits for a core, and what follows from those totals. */
#pragma once

#include "result/result.h"

#include <jansson.h>

/** One location's times, in ticks. */
struct core_times {
    double observed, running, waiting; /* zeros if the wait is unknown */
    double computing, in_mpi;          /* the caller fills these two */
    double awake;                      /* the part of `computing` that it did not sleep */
};

/** Adds the two metrics, and the member instr.cores.json. */
void cores_add(struct result *result);

/** Returns a new array by location, or NULL if all waits together are below `least` ticks. */
struct core_times *cores_times(const struct instr_trace *trace, double least);

/** Sets `awake`. */
void cores_find_sleep(const struct instr_trace *trace, struct core_times *times);

/** Whether the computation that matters, `weights` by location, slept more than it ran. The cores
 *  are then busy with threads that spin while they wait, and not with work. */
bool cores_mostly_slept(const struct instr_trace *trace, const struct core_times *times,
                        const double *weights);

/** For a profile: adds a warning to `notes` if the threads that compute were short of cores. */
void cores_add_note(const struct result *result, json_t *notes);
