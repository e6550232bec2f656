/* A sample of the waits behind a finding, each with the two sides' time in the cause. */
#pragma once

#include "analyzer/findings/findings.h"

static inline bool cause_holds(const struct analysis *analysis, const struct cause *cause,
                               uint32_t path)
{
    return cause_covers(analysis, cause, path) && is_work(analysis, path);
}

/** One wait that the cause had a part in. */
struct step {
    double weight, key; /* the waiting that it stands for; what it is sorted by */
    uint32_t waiter, culprit;
    double count; /* of the waits that it stands for */
    double slow, fast, excess;
    bool is_turn;
    instr_ticks began;
};

typedef INSTR_VEC(struct step) steps;

steps steps_measure(const struct finding *finding, const struct analysis *analysis);

/** The weighted median by `key`. Sorts them. */
struct step steps_median(steps *all);

/** Whether most of the waiting is for work that its culprit did alone. */
bool steps_are_turns(const steps *all);

/* These count only the steps with at least `least` excess. */

/** With `culprits`, only their steps count, and not those in which they wait for each other. */
double steps_ratio(const steps *all, double least, const bool *culprits);

double steps_mean_excess(const steps *all, double least);

/** Whether no two locations wait for each other, as along a pipeline. */
bool steps_are_one_way(const steps *all, double least);

/** Whether the cause's culprits never wait. */
bool steps_have_fixed_roles(const struct cause *cause, const steps *all, double least);
