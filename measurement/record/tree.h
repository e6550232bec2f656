/* A location's call tree. In profile mode it is the result; beside a trace it grows only where an
 * adapter asks for a call path or adds to a quantity. The thread is claimed or held. */
#pragma once

#include "measurement/record/regions.h"
#include "trace/format/profile_format.h"

/** Valid until a node is added. */
INSTR_INLINE struct instr_profile_node *instr_tree_node(const struct instr_tree *tree,
                                                        uint32_t node)
{
    return (struct instr_profile_node *)((char *)(tree->header + 1) + node * tree->node_size);
}

/** Starts an empty tree in `part`. Otherwise the first node does that, in the live area. */
void instr_tree_plant(struct instr_thread *thread, struct instr_part *part);

uint32_t instr_tree_add(struct instr_thread *thread, uint64_t lookup, uint32_t parent,
                        enum instr_profile_kind kind, uint64_t key);

/** Finds or adds a node. Returns 0, having stopped the recording, if there is no room. */
INSTR_INLINE uint32_t instr_tree_child(struct instr_thread *thread, uint32_t parent,
                                       enum instr_profile_kind kind, uint64_t key)
{
    uint64_t lookup = instr_key_with((uint64_t)kind << 32 | parent, key);
    const uint64_t *found = instr_map_find(&thread->tree.children, lookup);
    return INSTR_LIKELY(found) ? (uint32_t)*found
                               : instr_tree_add(thread, lookup, parent, kind, key);
}

static inline uint64_t instr_tree_region_key(const struct instr_frame *frame)
{
    return (uint64_t)frame->callsite << 32 | frame->known->id;
}

/** The node of the innermost open visit, or else of the path that the thread continues. */
uint32_t instr_tree_current(struct instr_thread *thread);

/** Adds to a quantity of `node`. */
void instr_tree_add_quantity(struct instr_thread *thread, uint32_t node, uint32_t quantity,
                             double value);

/** The bytes of its header and nodes. */
uint64_t instr_tree_file_size(const struct instr_tree *tree);
