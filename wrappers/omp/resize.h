/* Learns which changes of an outermost team's size leave each thread its number, so that such a
 * team needs no new definition. libomp keeps the threads that a smaller team does not need, while
 * libgomp ends them. Only the master changes this, between its teams; each member fills its own
 * seat. */
#pragma once

#include "wrappers/omp/stack.h"

#include <sys/types.h>

enum { OMP_MOST_RESIZES = 32 };

/** All zeros knows nothing. */
struct omp_resizes {
    struct omp_seat {
        const struct omp_thread *thread;
        pid_t now, before; /* a new thread may take over the state of an ended one */
    } *seats;              /* by thread number */
    uint32_t room, count;
    struct omp_resize {
        uint32_t from, to, team;
    } known[OMP_MOST_RESIZES];
};

/** Comes before each outermost team. */
void omp_resizes_prepare(struct omp_resizes *resizes);

/** The team that this change is known to lead to, or INSTR_NO_ID. */
uint32_t omp_resizes_find(const struct omp_resizes *resizes, uint32_t from, uint32_t to);

/** Each member of a newly defined team takes its seat, and after the join the master learns. */
void omp_resizes_take_seat(struct omp_resizes *resizes, uint32_t index,
                           const struct omp_thread *thread);
void omp_resizes_learn(struct omp_resizes *resizes, struct omp_resize resize);

/** For good: other teams draw on the same idle threads, so nobody can tell who will come. */
void omp_resizes_distrust(void);
