/* The plan of windows that a process's threads share, and when it must get thinner. Callers are
 * sheltered. */
#pragma once

#include "trace/windows/plan.h"

/** Zeros until the first plan is made. The process's lock guards it. */
struct instr_planning {
    struct instr_plan plan;
    _Atomic uint32_t version;
    _Atomic uint64_t epoch, age; /* from instr_job_set_epoch, or 0 */
    _Atomic uint64_t made;       /* the time of the plan */
};

/** This process's share of the budget, in bytes. */
uint64_t instr_budget(void);

/** Whether there is a plan, or the user has asked for one. */
bool instr_planning_has_begun(void);

/** Whether a trace that is still whole would take too much with so many more bytes. */
bool instr_planning_is_full(uint64_t more);

/** Whether a trace of windows takes too much. */
bool instr_planning_is_crowded(void);

/** Makes the first plan, unless there is one. */
void instr_planning_begin(void);

/** Places a chosen window anew, if the clock's rate is known much better by now. */
void instr_planning_review(void);

/** Returns the plan's version. `plan` may be NULL. */
uint32_t instr_planning_get(struct instr_plan *plan);

/** Replaces the plan of that version, unless another thread has. It drops windows if there are
 *  enough or if `gaps_dominate`, and otherwise shortens them; by half if `is_urgent`. */
void instr_planning_thin(uint32_t version, bool gaps_dominate, bool is_urgent);

/** The size that a file may have after thinning. */
uint64_t instr_planning_most_after(uint64_t size, bool was_whole);
