/* Each thread's open events and stages, and what happens when they do not nest. */
#pragma once

#include "instr/probe.h"

#include <stdbool.h>

void instr_nesting_begin(struct instr_region *region, bool is_stage);

/** Ends the innermost visit of the event `region`, or for NULL the innermost stage. */
void instr_nesting_end(const struct instr_region *region, bool may_overlap);
