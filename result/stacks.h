/* Hangs sampled call stacks into a location's call paths.
 *
 * A sample falls into the time of a HOST: the innermost path that was timed. The part of its stack
 * that lies below the host becomes paths there, which get a share of the host's time as an
 * estimate. The measured times stay as they are. */
#pragma once

#include "result/paths.h"
#include "trace/read/stacks.h"

#include <jansson.h>

struct stack_placer {
    const struct instr_trace *trace;
    const struct region_traits *traits;
    const struct instr_stacks *stacks;
    struct paths *paths; /* complete, but for what is placed */

    /* Private, and zeros at first. */
    struct instr_map known, probed_children;
    INSTR_VEC(uint32_t) chain;
};

struct stack_place {
    uint32_t path; /* the host or one below it; NONE if the sample tells nothing of the host */
    uint32_t site; /* the line in that function, or NONE */
};

struct stack_place stack_place(struct stack_placer *placer, uint32_t host, uint32_t frame);
void stack_placer_free(struct stack_placer *placer);

/** For a profile: places the tallies, whose nodes are `path_of` it, and shares out the time. */
void stack_place_tallies(struct stack_placer *placer, const instr_stack_tallies *tallies,
                         const uint32_t *path_of, uint32_t node_count);

/** The member instr.libraries.json, or NULL if nothing was sampled. */
json_t *stack_libraries_json(const struct instr_stacks *stacks);
