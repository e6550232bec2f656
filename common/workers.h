/* Runs independent pieces of work on several threads. */
#pragma once

#include <stddef.h>

/** Calls `work(context, i)` for each i below `count`, started in ascending order on at most `jobs`
 *  threads, the caller's among them. Returns when all are done. */
void workers_run(unsigned jobs, size_t count, void (*work)(void *context, size_t index),
                 void *context);

/** The processors that this process may use. */
unsigned workers_available(void);
