/* Builds the union of several cubes' definitions. Private to the algebra. */
#pragma once

#include "common/keys.h"
#include "cube/algebra.h"

/** For each of an operand's ids, the result's; CUBE_NONE for what is left out. */
struct cube_mapping {
    cube_id *metrics, *regions, *cnodes, *locations;
};

struct cube_union {
    struct cube *result;
    const struct cube_operand *operands;
    struct cube_mapping *mappings;
    size_t count;
    struct instr_keys region_keys, cnode_keys; /* numbered as the result's ids */
    struct instr_map moved_calls;              /* the callers and callees whose call sites differ */
};

/** Unites the systems, topologies, attributes and members. The rest is left to the calls below. */
void cube_union_begin(struct cube_union *all, const char *operation,
                      const struct cube_operand *operands, size_t count, bool collapse);

/** Returns the result. */
struct cube *cube_union_end(struct cube_union *all);

/** Whether two metrics have the same unit and aggregation. */
bool cube_metrics_agree(const struct cube_metric *a, const struct cube_metric *b);

/** Maps one metric, after its parent and, for a ratio, its operands. One whose name the result has
 *  with another unit or aggregation is left out, with a note. */
void cube_union_add_metric(struct cube_union *all, size_t operand, cube_id metric);

/** Maps one call node, to a child of the result's `parent`. */
void cube_union_add_cnode(struct cube_union *all, size_t operand, cube_id cnode, cube_id parent);
