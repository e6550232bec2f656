/* The program's main loop, and its steps. docs/steps.md says how it is found. */
#pragma once

#include "analyzer/model.h"
#include "result/result.h"

#include <jansson.h>

enum { FEWEST_STEPS = 4 };

typedef INSTR_VEC(instr_ticks) tick_list;

/** It begins when the last process begins it. */
struct loop_step {
    instr_ticks begin, end;
    uint64_t number; /* from 1 */
};

/** All times are repaired ones. */
struct loop {
    uint64_t count; /* 0 if there is no loop */
    uint32_t path;  /* of the united tree: what marks a step */
    instr_ticks begin, end;
    INSTR_VEC(struct loop_step) steps; /* those that the trace shows whole */
    tick_list *own; /* by held process: when its steps begin and the last ends; empty if unknown */
    uint32_t process_count;
};

/** After matching. With a `region`, each visit to it is a step. A loop that only functions show
 *  takes another pass over some events, and gets its `steps` only if they are at most `most_steps`.
 */
struct loop loop_find(const struct analysis *analysis, const char *region, uint64_t most_steps);
void loop_free(struct loop *loop);

/** The ticks between MPI_Init and MPI_Finalize that lie before and after the steps. */
double loop_ticks_outside(const struct loop *loop, const struct analysis *analysis);

/** Narrows a range of steps to ends that the trace shows. If it has none, it becomes the nearest
 * that does, and the answer is false. */
bool loop_narrow(const struct loop *loop, uint64_t *first, uint64_t *last);

/** Makes the steps from `first` to `last` the part of `next`, which is not scanned yet. */
void loop_choose(const struct loop *loop, const struct analysis *analysis, uint64_t first,
                 uint64_t last, struct analysis *next);

/* tally.c */

/** Some time, shared out among a loop's steps. */
struct tally {
    const struct loop *loop;
    double *by_step;              /* as the loop's `steps` */
    double before, inside, after; /* the loop */
    size_t at;
};

struct tally tally_new(const struct loop *loop);
void tally_add(struct tally *tally, instr_ticks from, instr_ticks to);

/** Adds up the tallies of all processes of the analysis. */
void tally_share(struct tally *tally, const struct exchange *exchange);

/** Adds a location's time in the paths of the united tree that `is_chosen` marks. */
void tally_add_paths(struct tally *tally, const struct location *location, const bool *is_chosen);

/* table.c */

/** Whether most of the step lies in the time that is analysed. */
bool loop_step_counts(const struct analysis *analysis, const struct loop_step *step);

/** The "loop" of instr.findings.json. */
json_t *loop_json(const struct loop *loop, const struct result *result);

/** Its "steps": those that lie in the part that is analysed. Needs the waits. */
json_t *loop_steps_json(const struct loop *loop, const struct analysis *analysis);
