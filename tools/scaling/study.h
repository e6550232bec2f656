/* A scaling study: runs of one program at several sizes. docs/scaling.md has the method.
 *
 * Every time is seconds of run time: the sum over all threads, divided by their number. */
#pragma once

#include "common/keys.h"
#include "tools/support/results.h"

enum scaling_kind {
    SCALING_WAITING,
    SCALING_TRANSFER,
    SCALING_SERIAL,
    SCALING_WORK,
    SCALING_KINDS
};

/** Runs share a call path if its names are the same. */
struct scaling_path {
    uint32_t parent; /* INSTR_NO_KEY for a root */
    const char *name, *file;
    uint32_t line;
    /* In the run that the result is made from; or CUBE_NONE and NULL. */
    cube_id cnode;
    const char *cause; /* of the waiting there, as a finding says it */
};

struct scaling_amount {
    double seconds[SCALING_KINDS];
    double excess; /* the work of the thread with the most, over the average */
    bool is_lone;  /* one thread does that work, or one of each team */
};

/** The runs with equally many ranks and threads: their sums, and after scaling_settle their means.
 */
struct scaling_size {
    uint32_t ranks, threads;
    instr_words files;
    double seconds, shortest, longest;
    double computing, most_computing;         /* on the average thread, and on the busiest */
    double transfer_efficiency;               /* NAN unless every run has it */
    double steps;                             /* 0 if unknown */
    INSTR_VEC(struct scaling_amount) amounts; /* by path */
};

struct scaling_study {
    bool is_weak, keeps_set_up;
    INSTR_VEC(struct scaling_size) sizes; /* once settled, the smallest first */
    INSTR_VEC(struct scaling_path) paths;
    struct instr_keys path_keys, texts;
    const char *shown_file; /* a run of the largest size */
    uint32_t shown_threads;
    json_t *notes;
};

/** Adds a sentence to the notes, unless they have it. */
void scaling_note(struct scaling_study *study, const char *format, ...) INSTR_PRINTF(2, 3);

static inline double scaling_sum(const struct scaling_amount *amount)
{
    double seconds = 0;
    for (int kind = 0; kind < SCALING_KINDS; kind++)
        seconds += amount->seconds[kind];
    return seconds;
}

/** What `seconds` at the smallest size would become at `threads`, if they scaled perfectly. */
static inline double scaling_ideal(const struct scaling_study *study, double seconds,
                                   double threads)
{
    return study->is_weak ? seconds : seconds * study->sizes.items[0].threads / threads;
}

/* set_up.c */

/** A new array by call node: how much of its time lies in the steps. */
double *scaling_step_shares(struct scaling_study *study, const struct cube *cube,
                            const json_t *findings, const char *file);

/* run.c */

/** Keeps nothing of `cube`, but `file` itself. */
int scaling_add_run(struct scaling_study *study, const struct cube *cube, const char *file,
                    struct instr_error *err);

/* losses.c */

/** Orders the sizes, averages the repeats, and moves waiting to the serial work that caused it. */
void scaling_settle(struct scaling_study *study);

/** The call paths that lose most at the largest size. */
json_t *scaling_losses(const struct scaling_study *study);

/* projection.c */

/** The run time on so many threads with its range, or why there is none. */
json_t *scaling_project(const struct scaling_study *study, double threads);

/* report.c */

/** instr.scaling.json. */
json_t *scaling_report(struct scaling_study *study, double projected_threads);

/* print.c */

void scaling_print(const json_t *report, FILE *out);
void scaling_print_csv(const json_t *report, bool of_losses, FILE *out);
