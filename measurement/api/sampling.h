/* A timer on each thread's processor time. Its signal counts the interrupted address for
 * INSTR_SAMPLE, on every thread, and takes the call stack for INSTR_STACKS, on those that have a
 * location. Sampling starts when the library is loaded, which may be long before recording does. */
#pragma once

#include "measurement/api/api.h"

#include <pthread.h>
#include <stdbool.h>

typedef int instr_thread_maker(pthread_t *, const pthread_attr_t *, void *(*)(void *), void *);

/** Calls `create`, which is pthread_create, so that INSTR_SAMPLE covers all of the new thread. */
INSTR_EXPORT int instr_sampling_create_thread(instr_thread_maker *create, pthread_t *id,
                                              const pthread_attr_t *attributes,
                                              void *(*routine)(void *), void *argument);

/** Called in a signal handler at each tick of a thread's timer; and once with `is_over`, on any
 *  thread, if the program takes the signal for itself. */
typedef void instr_sampling_listener(bool is_over);

/** Works without either variable too: samples the calling thread for the process's one listener,
 * but not in forked children. Returns NULL, or the reason why it cannot, to follow "since". */
INSTR_EXPORT const char *instr_sampling_listen(instr_sampling_listener *listener);

/* The callers of these are sheltered. */

/** When recording begins, in a forked child too: moves the samples to the live area. */
void instr_sampling_begin(void);

struct instr_thread;

/** Samples the calling thread, which has got this location, until it ends or is removed. */
void instr_sampling_add_location(struct instr_thread *location);
void instr_sampling_remove_thread(void);

/** The part of the live area that holds INSTR_SAMPLE's table, or NULL. */
struct instr_part *instr_sampling_part(void);

/** Nothing is counted after this. */
void instr_sampling_end(void);
