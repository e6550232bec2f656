/* Forks, teams and joins. */
#pragma once

#include "wrappers/omp/stack.h"

/** Records a fork. The result reaches the team's threads, and is valid until the join; NULL
 *  when out of memory. `most_threads` is 0 if unknown, which rules out omp_release_workers. */
struct omp_fork *omp_fork(struct omp_thread *master, const struct omp_construct *construct,
                          uint32_t most_threads);

/** Each member joins the team and enters its region. None waits for another. */
void omp_team_begin(struct omp_thread *thread, struct omp_fork *fork, uint32_t index,
                    uint32_t size);

/** While a master waits in its closing barrier, fetches the memory that it will write next. */
void omp_expect_release(const struct omp_thread *master);

/** Tells the workers of the latest fork when its closing barrier ended. */
void omp_release_workers(struct omp_thread *master, uint64_t time);

void omp_join(struct omp_thread *master);

/** The thread's team. Outside all, it is a team of one. */
uint32_t omp_current_team(struct omp_thread *thread);
