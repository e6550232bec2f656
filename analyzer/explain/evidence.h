/* What call-stack samples say about the causes of waits, below the paths that were timed.
 *
 * Each wait adds its cause's samples since the two were last in step, and subtracts the waiter's.
 * Chance cancels out in that sum, and what is left can be tested against it. */
#pragma once

#include "analyzer/explain/lateness.h"

/** A difference must be worth this many samples, and this many of their standard deviations. */
enum { FEWEST_SAMPLES = INSTR_FEWEST_SAMPLES, DEVIATIONS = 3 };

/** In the unit of blame. */
struct evidence {
    double excess, variance;
    double samples; /* on the side of the causes */
};

/** That of the samples in one line of one path of the united tree, without its callees. */
struct line_evidence {
    uint32_t path, site; /* the site may be NONE */
    struct evidence evidence;
};

typedef INSTR_VEC(struct line_evidence) evidence_list;

/** Collects it for one suspect. NULL for a trace without samples, which the others accept. */
struct witness *witness_new(const struct analysis *analysis);

/** `weight` is the blame for one tick of the wait's excess. The cause must be held here. */
void witness_add(struct witness *witness, const struct lateness *lateness, double weight);

/** Frees it. Moves `blame`, which is by path, from hosts to the sampled paths below them as far as
 *  the evidence is significant, and returns that evidence. */
evidence_list witness_conclude(struct witness *witness, double *blame);

void evidence_add(struct evidence *sum, struct evidence more);

/** Whether chance cannot explain `part` of a `whole` whose sum was measured. */
bool evidence_is_significant(struct evidence part, struct evidence whole);
