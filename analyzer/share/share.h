/* Under mpirun, every process runs the whole analysis on the processes of the trace that it holds.
 * Each stage exchanges what it needs, so all must take the same way through the code: a decision
 * rests only on what all know. This file gives all the little that they know of every location.
 *
 * The result must not depend on the number of processes. So sums are exact or taken in turn, and
 * nothing depends on the order in which independent calls are visited. */
#pragma once

#include "analyzer/model.h"

/** Fails on all unless all have opened the same trace. Needs the stacks to be open. */
int share_check_trace(const struct analysis *analysis, struct instr_error *err);

/** After the scan: the facts of all locations, and the damage of all processes. */
void share_scan(struct analysis *analysis);

/** After matching: the facts again, the faults, and what explains where a killed run stood. */
void share_matches(struct analysis *analysis);
