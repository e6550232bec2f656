/* The cores that measure at once: threads of this process, or one thread of each MPI rank. */
#pragma once

#include "analyzer/share/join.h"

struct crew;

/** Runs on each member. Only member 0's results count. */
typedef void crew_job(struct crew *crew, unsigned member, void *data);

/** Runs `job` on one thread for each of `cpus`, bound to it. */
void crew_of_threads(const int *cpus, unsigned count, crew_job *job, void *data);

/** Runs `job` on the calling thread of each rank, wherever the launcher put it. */
void crew_of_ranks(const struct exchange *exchange, crew_job *job, void *data);

/** Waits for all members, and returns the sum of their values to each. */
double crew_sum(struct crew *crew, unsigned member, double value);
