/* Operations that make a new result from others.
 *
 * Operands are united by name: metrics by unique name, call nodes by the names on their path (call
 * sites count only where all operands agree on them), locations by rank and thread.
 * A call path or location that an operand lacks counts as zero there. Members that describe one
 * run, such as its findings, are dropped. What was left out is said in the result's `notes`. */
#pragma once

#include "common/error.h"
#include "cube/cube.h"

struct cube_operand {
    const struct cube *cube;
    const char *name; /* for messages, and the record of where the result came from */
};

/** Frees the values of a cube that was read from `path`, unless that cannot be read twice.
 *  cube_merge() and cube_mean() then read them again, for one operand at a time. */
void cube_shelve(struct cube *cube, const char *path);

/* With `collapse`, all locations are joined into one, so that runs of any size compare. */

/** A - B, for the metrics that both have. Ratios are left out, since the ratio of two differences
 *  means nothing. Returns NULL if no metric is left. */
struct cube *cube_diff(struct cube_operand a, struct cube_operand b, bool collapse,
                       struct instr_error *err);

/** Each metric from the first operand that has it. Call cube_build_hierarchy() next. */
struct cube *cube_merge(const struct cube_operand *operands, size_t count, bool collapse,
                        struct instr_error *err);

/** Each metric's mean over the operands that have it. Both return NULL if a shelved operand has
 * changed. */
struct cube *cube_mean(const struct cube_operand *operands, size_t count, bool collapse,
                       struct instr_error *err);

enum cube_cut {
    CUBE_CUT_KEEP,
    CUBE_CUT_ROOT,  /* becomes a root; if there are any, all outside them is dropped */
    CUBE_CUT_LEAF,  /* takes the values of its callees, which go */
    CUBE_CUT_PRUNE, /* goes with its callees, and leaves their values to its caller */
};

/** Applies `cuts`, one for each region, wherever that is called. Visits do not move to a caller.
 *  Returns NULL if no call node is left. */
struct cube *cube_cut(struct cube_operand operand, const enum cube_cut *cuts, bool collapse,
                      struct instr_error *err);
