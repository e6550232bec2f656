/* Forks, teams and joins. */
#pragma once

#include "wrappers/omp/stack.h"
#include "wrappers/support/callers.h"

/** What a team of libgomp runs. It lies at the start of its fork, in the memory that each worker
 *  has to fetch anyway. */
struct omp_job {
    void *reductions; /* libgomp looks for them in the first word of a region's data */
    void (*body)(void *);
    void *data;
    const struct gomp_runtime *runtime;
    const struct omp_construct *work; /* the loop or sections of a combined construct, or NULL */
    int level;                        /* of the team: 1 for an outermost one */
    bool is_split;                    /* the program calls the master's body itself */
};

static inline struct omp_job *omp_job_of(struct omp_fork *fork)
{
    return (struct omp_job *)fork;
}

struct omp_request {
    const struct omp_construct *construct;
    uint32_t most_threads; /* 0 if unknown, which rules out omp_release_workers */
    const void *pool;      /* tells one runtime's threads from another's */
    struct call_site site; /* for its callers; or all zeros */
};

/** Records a fork. The result reaches the team's threads, and is valid until the join; NULL
 *  when out of memory. */
struct omp_fork *omp_fork(struct omp_thread *master, const struct omp_request *request);

/** Whether the thread has forked a team, and not yet begun it. */
bool omp_is_forking(const struct omp_thread *thread);

/** Says that the thread's next team may have other threads than its last. */
void omp_forget_workers(struct omp_thread *master);

/** Each member joins the team and enters its region. None waits for another. */
void omp_team_begin(struct omp_thread *thread, struct omp_fork *fork, uint32_t index,
                    uint32_t size);

/** While a master waits in its closing barrier, fetches the memory that it will write next. */
void omp_expect_release(const struct omp_thread *master);

/** Tells the workers of the latest fork when its closing barrier ended. */
void omp_release_workers(struct omp_thread *master, uint64_t time);

void omp_join(struct omp_thread *master, uint64_t time);

/** The thread's team. Outside all, it is a team of one. */
uint32_t omp_current_team(struct omp_thread *thread);
