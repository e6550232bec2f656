/* How much of a run's elapsed time a set of call paths takes.
 *
 * On each rank, a set's time is the longest that any thread spent in it, callees included. What
 * no accelerator would shorten is left out: MPI, waits between POSIX threads, files and calls to
 * a device. The run's time leaves out MPI_Init, MPI_Finalize and the time of writing the trace.
 * Both are then averaged over the ranks, so time that ranks spend waiting is taken to stay. */
#pragma once

#include "common/error.h"
#include "cube/cube.h"

enum node_kind {
    NODE_FUNCTION, /* or a region that the user named */
    NODE_LOOP,     /* or an OpenMP parallel region or worksharing loop */
    NODE_PART,     /* any other part of its parent, such as an OpenMP barrier */
    NODE_STAYS,    /* stays on the host, and takes as long as before */
    NODE_OUTSIDE,  /* is not part of the run's time */
    NODE_UNTIMED,  /* only samples have seen it, and its time is with its callers */
};

struct shares {
    const struct cube *cube;
    cube_id time, visits;         /* metrics; `visits` may be CUBE_NONE */
    enum node_kind *kinds;        /* by region */
    cube_id *first_node;          /* by region: its first call path, or CUBE_NONE */
    cube_id *next_node;           /* by call path: the next of the same region */
    bool *is_repeated;            /* by call path: it lies below another of the same region */
    double seconds;               /* of the run; above 0 */
    uint32_t ranks, most_threads; /* that have any time */
};

struct share {
    double seconds, share;
    double highest; /* the share on the rank where it is largest */
    /* The outermost visits on one rank, and the threads that worked in them. Both are averaged
     * over the `ranks` that ran the set. `calls` is 0 if the result has no visits. */
    double calls, threads;
    uint32_t ranks;
};

/** Fails for a result without time, and for a difference. `name` is for messages. `cube` must
 *  outlive the shares. */
int shares_open(struct shares *shares, const struct cube *cube, const char *name,
                struct instr_error *err);
void shares_close(struct shares *shares);

/** `is_chosen` has a flag for each call path. One that lies below another counts once. */
struct share share_of_set(const struct shares *shares, const bool *is_chosen);
struct share share_of_path(const struct shares *shares, cube_id cnode);

/** All call paths of a region, with their callees. Recursion counts once. */
struct share share_of_region(const struct shares *shares, cube_id region);

/** The region with its loops and OpenMP constructs, but without the functions that it calls. This
 *  is the share that goes with its instruction mix. */
struct share share_of_own_code(const struct shares *shares, cube_id region);

/** The same, but with the callees whose calls last under `short_call` seconds on average. */
struct share share_with_short_calls(const struct shares *shares, cube_id region, double short_call);

/** The seconds by which the mean call lengthens its rank's run; NAN without visits. */
double share_of_one_call(const struct shares *shares, const struct share *share);

/** The whole program's speed-up if `share` of it runs `factor` times as fast. Either may be
 *  infinite. */
double amdahl_speedup(double share, double factor);

/** The factor that gives the whole program the speed-up `goal`; NAN if no finite one does. */
double amdahl_factor(double share, double goal);
