/* One location's events as well-nested visits, by the rules of stack.h.
 *
 * Only the running task's regions are open: those of a task that was interrupted or suspended are
 * left at the switch, and entered again when it goes on. Likewise, the callers that were found by
 * unwinding are entered and left with each call below them. */
#pragma once

#include "trace/read/decode.h"
#include "trace/read/stack.h"

struct instr_visit {
    uint32_t location, region, depth;
    uint32_t level;        /* private */
    uint64_t enter, leave; /* cut to the walk's range */
    uint64_t value;        /* the handlers' own; starts as the caller's, or 0 at depth 0 */
};

/** Either handler may be NULL. They hear only of what lies from tick `begin` to `end`. */
struct instr_walk {
    uint64_t begin, end;
    void *context;
    void (*enter)(void *context, struct instr_visit *visit);
    void (*leave)(void *context, const struct instr_visit *visit);
    bool shows_gaps; /* as the events that hold their sums; otherwise nothing is open there */
};

struct instr_walker {
    struct instr_walk walk;
    struct instr_decoder decoder;
    INSTR_VEC(struct instr_visit) visits; /* the open ones */
    uint64_t shift;                       /* the caller may set it; it is added to each time */
    uint64_t now;
    bool is_in_gap;

    /* The rest is private. */
    const struct instr_trace *trace;
    uint32_t location;
    struct instr_stack stack;
    struct instr_stacked_task shown; /* the task whose regions are among the visits */
    bool in_range, is_forking;
};

/** Fails as instr_decoder_open does, and then needs no closing. */
int instr_walker_open(struct instr_walker *walker, const struct instr_trace *trace,
                      uint32_t location, struct instr_walk walk, struct instr_error *err);

/** Follows the next event and returns it, as instr_decoder_next does. Ends after `walk.end`. */
int instr_walker_next(struct instr_walker *walker, struct instr_event *event,
                      struct instr_error *err);

/** Leaves all visits, and goes on from a place where the stack had these levels and tasks. */
int instr_walker_jump(struct instr_walker *walker, struct instr_decoder_position position,
                      const struct instr_stack *stack, struct instr_error *err);

/** Leaves the visits that are still open. */
void instr_walker_close(struct instr_walker *walker);
