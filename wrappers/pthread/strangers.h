/* The threads that libraries start. They have no events unless they run code with probes, so the
 * result gets a note if they did the program's work. */
#pragma once

#include "measurement/api/sampling.h"

/** Calls `create`, which is pthread_create, for the library that holds `caller`. */
int strangers_create(instr_thread_maker *create, const void *caller, pthread_t *id,
                     const pthread_attr_t *attributes, void *(*routine)(void *), void *argument);
