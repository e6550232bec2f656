/* Which routines are worth moving to a target: time, instruction mix and footprint together. */
#pragma once

#include "common/terminal.h"
#include "tools/offload/evidence.h"
#include "tools/offload/mix/mix.h"

enum answer { ANSWER_YES, ANSWER_NOT_AS_IS, ANSWER_UNKNOWN, ANSWER_NO };

enum obstacle {
    OBSTACLE_NONE,
    OBSTACLE_REDUCTION,     /* iterations add to the same place */
    OBSTACLE_OUTER_LOOP,    /* it has a recurrence, around loops that have none */
    OBSTACLE_RECURRENCE,    /* nearly all of its work is one chain */
    OBSTACLE_ANTI,          /* iterations overwrite what earlier ones read */
    OBSTACLE_OVERWRITE,     /* iterations write the same result, and the last one wins */
    OBSTACLE_COMMUNICATION, /* it calls MPI */
    OBSTACLE_CAPACITY,      /* its data does not fit */
    OBSTACLE_DRIVER,        /* it pays if all the kernels that it calls are moved */
    OBSTACLE_TRANSFER,
    OBSTACLE_LAUNCH,
    OBSTACLE_KERNEL, /* the target is not enough faster, even with the data there */
    /* What is not known: */
    OBSTACLE_NOT_SEPARATE, /* it is the own code of a function that mostly calls others */
    OBSTACLE_NO_FOOTPRINT,
    OBSTACLE_NO_DEPENDENCES,
    OBSTACLE_UNSEEN_CALLS, /* its main loop calls code without probes, where order may matter */
};

/** As JSON spells them. */
const char *verdict_answer_name(enum answer answer);
const char *verdict_obstacle_name(enum obstacle obstacle);

struct candidate {
    cube_id cnode; /* its longest call path */
    const struct cube_region *region;
    char *name;                       /* as people say it */
    const struct cube_region *within; /* another candidate that contains it, or NULL */
    const struct cube_region *driver; /* the candidate to move instead, with its callees; or NULL */
    struct share share;
    bool is_loop, is_own_code, calls_mpi;
    bool is_driver; /* it mostly calls others, and is judged with them */
    bool is_chosen; /* by the user */

    const char *mix; /* "sampled", "static" or NULL */
    double fit;      /* NAN without a mix, as is the score */
    double score;

    struct facts facts;
    struct prediction prediction; /* unless the facts are from time alone */
    enum answer answer;
    enum obstacle obstacle;
    char *reason;
};

struct verdict {
    INSTR_VEC(struct candidate) candidates; /* best first */
    char *why_no_mix;                       /* of the first candidate that has none, or NULL */
    /* Of all that are recommended, with nested ones counted once. */
    double share, speedup, overlapped_speedup;
};

/** Judges what has at least the share `threshold`, and the regions whose flag in `is_chosen` is
 * set. */
struct verdict verdict_of(const struct shares *shares, const struct target *target,
                          const struct evidence *evidence, double threshold, const bool *is_chosen);
void verdict_free(struct verdict *verdict);

static inline bool candidate_is_predicted(const struct candidate *candidate)
{
    return candidate->facts.source != FROM_TIME_ALONE;
}

/** How many times as fast it runs if a call takes `seconds`, and what the program then gains. */
double candidate_factor(const struct candidate *candidate, double seconds);
double candidate_speedup(const struct candidate *candidate, double seconds);

/** The break-even as a problem size, in the units of the runs' command lines; or NAN. */
double candidate_break_even_size(const struct candidate *candidate);

/** Says why the answer is what it is, in a new string. */
char *verdict_reason(const struct candidate *candidate, const struct target *target,
                     const struct evidence *evidence);

/** "2.45x", "310x" or "inf". */
struct instr_quantity verdict_factor_text(double factor);
