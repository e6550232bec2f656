/* What the files of the OMPT tool share. */
#pragma once

#include "wrappers/omp/stack.h"

#include <omp-tools.h>

#define UNUSED __attribute__((unused))

/** Each registers the callbacks of one file. */
void ompt_observe_regions(ompt_set_callback_t set);
void ompt_observe_tasks(ompt_set_callback_t set);
void ompt_observe_mutexes(ompt_set_callback_t set);

/** Registers `function`, after checking its type against `type`. */
#define OMPT_REGISTER(set, event, type, function) \
    set(ompt_callback_##event, (ompt_callback_t)(ompt_callback_##type##_t){function})

/** The construct for a callback's `codeptr_ra`. Where libomp gives none, or one inside itself,
 *  that of the enclosing construct stands in. */
const struct omp_construct *ompt_construct(struct omp_thread *thread, const void *address,
                                           enum omp_kind kind);

bool ompt_is_in_runtime(const void *address);

/** Closes untied tasks that libomp has left without a word, given the task that really runs. */
void ompt_return_to_task(struct omp_thread *thread, const ompt_data_t *running);
