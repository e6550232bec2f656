/* Explicit tasks. A thread runs a task nested in whatever it interrupts. */
#pragma once

#include "wrappers/omp/stack.h"

/** Names a new task of the thread's team. */
struct omp_task_id omp_task_new(struct omp_thread *thread);

/** The same, and records its creation. */
struct omp_task_id omp_task_create(struct omp_thread *thread, uint64_t time);

/** Suspends the thread's task, and starts `task` in `region`. */
void omp_task_enter(struct omp_thread *thread, const struct omp_construct *construct,
                    struct instr_region *region, struct omp_task_id task, uint64_t time);

/** The same for a later part of an untied task, which counts as no new visit. */
void omp_task_resume(struct omp_thread *thread, const struct omp_construct *construct,
                     struct omp_task_id task, uint64_t time);

/** Completes a task that is tied. */
void omp_task_end(struct omp_thread *thread, const struct omp_frame *task);

/** For the stack, once it has left a task's region: switches back to `resumed`. */
void omp_task_return(struct omp_thread *thread, struct omp_task_id resumed, bool is_complete,
                     uint64_t time);
