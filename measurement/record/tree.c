#include "measurement/record/tree.h"

#include "measurement/api/clock.h"
#include "measurement/process/shelter.h"
#include "measurement/record/calibration.h"
#include "measurement/record/counting.h"
#include "measurement/record/live.h"
#include "measurement/record/program.h"
#include "measurement/record/storage.h"

#include <errno.h>
#include <sys/mman.h>

enum {
    FIRST_SIZE = 16 << 10,
    /* Functions that call each other in ever new orders could fill any memory above the folding
     * depth. In a tree of this many nodes, recursion is folded at any depth. */
    MANY_NODES = 100000,
};

void instr_tree_plant(struct instr_thread *thread, struct instr_part *part)
{
    struct instr_profile_header *header = (struct instr_profile_header *)(part + 1);
    const struct instr_counting *counting = thread->counting;
    *header = (struct instr_profile_header){
        .magic = INSTR_PROFILE_MAGIC,
        .version = INSTR_PROFILE_VERSION,
        .node_count = 1,
        .counter_set = counting ? counting->set : INSTR_NO_ID,
        .counter_count = counting ? counting->count : 0,
    };
    thread->tree.node_size = instr_profile_node_size(header->counter_count);
    thread->tree.part = part;
    thread->tree.header = header;
}

uint64_t instr_tree_file_size(const struct instr_tree *tree)
{
    return sizeof *tree->header + tree->header->node_count * tree->node_size;
}

/* Moves the tree to a part of twice the size, or stops the recording. */
static void grow(void *data)
{
    struct instr_thread *thread = data;
    struct instr_tree *tree = &thread->tree;
    size_t old_size = tree->part ? tree->part->size : 0,
           size = old_size ? 2 * old_size : FIRST_SIZE;
    int error = instr_storage_take(size - old_size, size);
    struct instr_part *part = error ? NULL : instr_live_add(thread->number, size, SIZE_MAX);
    if (!part) {
        instr_process_stop(error ? error : errno);
        return;
    }

    struct instr_profile_header *header = (struct instr_profile_header *)(part + 1);
    if (tree->part) {
        memcpy(header, tree->header, instr_tree_file_size(tree));
        munmap(tree->part, old_size);
    } else {
        instr_tree_plant(thread, part);
        if (instr_process.is_profile)
            instr_program_begin(thread);
    }
    atomic_store(&part->kind, INSTR_PART_TREE);
    tree->part = part;
    tree->header = header;
    instr_calibration_refresh();
}

static bool has_room(const struct instr_tree *tree)
{
    return tree->part &&
           sizeof *tree->part + instr_tree_file_size(tree) + tree->node_size <= tree->part->size;
}

/* Returns the node on the path to `parent` that a recursive visit continues in, or 0. */
static uint32_t fold(struct instr_tree *tree, uint32_t parent, uint64_t key)
{
    if (instr_tree_node(tree, parent)->depth < INSTR_FOLDING_DEPTH &&
        tree->header->node_count < MANY_NODES)
        return 0;
    for (uint32_t at = parent; at; at = instr_tree_node(tree, at)->parent) {
        const struct instr_profile_node *node = instr_tree_node(tree, at);
        if (node->kind == INSTR_NODE_REGION && node->key == key) {
            tree->header->has_folded = true;
            return at;
        }
    }
    return 0;
}

static uint32_t append(struct instr_tree *tree, uint32_t parent, enum instr_profile_kind kind,
                       uint64_t key)
{
    uint32_t index = tree->header->node_count;
    struct instr_profile_node *node = instr_tree_node(tree, index);
    uint16_t depth = instr_tree_node(tree, parent)->depth;
    node->parent = parent;
    node->kind = (uint16_t)kind;
    node->depth = depth < UINT16_MAX ? depth + 1 : depth;
    node->key = key;
    atomic_thread_fence(memory_order_release);
    tree->header->node_count++;
    return index;
}

uint32_t instr_tree_add(struct instr_thread *thread, uint64_t lookup, uint32_t parent,
                        enum instr_profile_kind kind, uint64_t key)
{
    INSTR_SHELTERED(shelter);
    struct instr_tree *tree = &thread->tree;
    if (!has_room(tree))
        instr_call_with_room(grow, thread);
    if (!has_room(tree))
        return 0;
    uint32_t node = kind == INSTR_NODE_REGION ? fold(tree, parent, key) : 0;
    if (!node)
        node = append(tree, parent, kind, key);
    if (instr_pages_map_add(&tree->children, lookup, node))
        return node;
    instr_process_stop(ENOMEM);
    return 0;
}

uint32_t instr_tree_current(struct instr_thread *thread)
{
    struct instr_frame *frames = thread->frames;
    size_t depth = thread->depth;
    while (depth > INSTR_ROOT_DEPTH && !frames[depth].node)
        depth--;
    for (; depth < thread->depth; depth++)
        frames[depth + 1].node = instr_tree_child(thread, frames[depth].node, INSTR_NODE_REGION,
                                                  instr_tree_region_key(&frames[depth + 1]));
    return frames[depth].node;
}

void instr_tree_add_quantity(struct instr_thread *thread, uint32_t node, uint32_t quantity,
                             double value)
{
    uint32_t child = instr_tree_child(thread, node, INSTR_NODE_QUANTITY, quantity);
    INSTR_OWN_ARITHMETIC;
    if (child)
        instr_tree_node(&thread->tree, child)->sum += value;
}
