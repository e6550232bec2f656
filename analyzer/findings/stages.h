/* When in the run a finding's loss lies: in the set-up, the steps or the end, and how it goes on
 * over the steps. */
#pragma once

#include "analyzer/findings/findings.h"
#include "analyzer/loop/loop.h"

/* trends.c */

/** Sets the "stage" of a finding's object, and its "trend" if the steps show one. */
void trend_describe(json_t *object, const struct finding *finding, const struct analysis *analysis,
                    const struct loop *loop);

/* stages.c */

/** Puts the findings of a pass over the steps alone first in the whole run's `report`. Of that
 * one's own, those of the set-up and the end stay. Each has call paths of its own tree. */
void stages_merge(json_t *report, const call_tree *tree, json_t *of_steps,
                  const call_tree *steps_tree);

/** instr.steps.json, from the steps' seconds by path of their own tree. */
json_t *stages_member(const call_tree *tree, const double *seconds, const call_tree *steps_tree);
