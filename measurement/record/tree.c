#include "measurement/record/tree.h"

#include "measurement/api/clock.h"
#include "measurement/process/shelter.h"
#include "measurement/record/calibration.h"
#include "measurement/record/counting.h"
#include "measurement/record/storage.h"

#include <errno.h>
#include <sys/mman.h>

enum {
    FIRST_SIZE = 16 << 10,
    /* Functions that call each other in ever new orders could fill any memory above the folding
     * depth. In a tree of this many nodes, recursion is folded at any depth. */
    MANY_NODES = 100000,
    /* A profile in memory is written whenever the run's age has doubled, within these bounds. */
    SHORTEST_SAVE_SECONDS = 1,
    LONGEST_SAVE_SECONDS = 60,
};

static int resize_in_memory(struct instr_tree *tree, size_t size)
{
    struct instr_profile_header *header = instr_pages_grow(tree->header, tree->size, size);
    if (!header)
        return ENOMEM;
    tree->header = header;
    return 0;
}

static int remap(struct instr_tree *tree, int fd, size_t size)
{
    struct instr_profile_header *header = instr_file_map(fd, 0, size);
    if (!header)
        return errno;
    if (tree->header)
        munmap(tree->header, tree->size);
    tree->header = header;
    return 0;
}

static int resize_file(struct instr_thread *thread, size_t size)
{
    struct instr_tree *tree = &thread->tree;
    int fd = instr_storage_open(thread->number, INSTR_PROFILE_SUFFIX);
    if (fd < 0)
        return errno;
    int error = instr_storage_reserve(fd, tree->size, size - tree->size, size);
    if (!error)
        error = instr_process.is_mapped ? remap(tree, fd, size) : resize_in_memory(tree, size);
    instr_storage_close(fd);
    instr_calibration_refresh();
    return error;
}

static void plan_save(struct instr_tree *tree)
{
    uint64_t now = instr_now(), second = (uint64_t)instr_ticks_per_second();
    uint64_t pause = now > instr_clock_start() ? now - instr_clock_start() : 0;
    if (pause < SHORTEST_SAVE_SECONDS * second)
        pause = SHORTEST_SAVE_SECONDS * second;
    if (pause > LONGEST_SAVE_SECONDS * second)
        pause = LONGEST_SAVE_SECONDS * second;
    tree->save_time = now + pause;
}

static void plant(struct instr_thread *thread)
{
    const struct instr_counting *counting = thread->counting;
    *thread->tree.header = (struct instr_profile_header){
        .magic = INSTR_PROFILE_MAGIC,
        .version = INSTR_PROFILE_VERSION,
        .node_count = 1,
        .counter_set = counting ? counting->set : INSTR_NO_ID,
        .counter_count = counting ? counting->count : 0,
    };
    thread->tree.node_size = instr_profile_node_size(thread->tree.header->counter_count);
    if (thread->tree.is_in_file && !instr_process.is_mapped)
        plan_save(&thread->tree);
}

static int make_room(struct instr_thread *thread)
{
    struct instr_tree *tree = &thread->tree;
    bool is_new = !tree->header;
    if (!is_new && (char *)instr_tree_node(tree, tree->header->node_count + 1) <=
                       (char *)tree->header + tree->size)
        return 0;
    size_t size = is_new ? FIRST_SIZE : 2 * tree->size;
    int error = tree->is_in_file ? resize_file(thread, size) : resize_in_memory(tree, size);
    if (error || !tree->header)
        return error ? error : ENOMEM;
    tree->size = size;
    if (is_new)
        plant(thread);
    return 0;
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
    atomic_signal_fence(memory_order_release);
    tree->header->node_count++;
    return index;
}

uint32_t instr_tree_add(struct instr_thread *thread, uint64_t lookup, uint32_t parent,
                        enum instr_profile_kind kind, uint64_t key)
{
    INSTR_SHELTERED(shelter);
    struct instr_tree *tree = &thread->tree;
    int error = make_room(thread);
    if (!error) {
        uint32_t node = kind == INSTR_NODE_REGION ? fold(tree, parent, key) : 0;
        if (!node)
            node = append(tree, parent, kind, key);
        if (instr_pages_map_add(&tree->children, lookup, node))
            return node;
        error = ENOMEM;
    }
    instr_process_stop(error);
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

/* The header goes last: a kill may cut the writing short, and it must not promise more nodes than
 * the file has. */
static int write_tree(const struct instr_tree *tree, int fd)
{
    const struct instr_profile_header *header = tree->header;
    int error =
        instr_file_write(fd, header + 1, header->node_count * tree->node_size, sizeof *header);
    return error ? error : instr_file_write(fd, header, sizeof *header, 0);
}

void instr_tree_save(struct instr_thread *thread)
{
    struct instr_tree *tree = &thread->tree;
    if (instr_process.is_mapped || !tree->header)
        return;
    INSTR_SHELTERED(shelter);
    int fd = instr_storage_open(thread->number, INSTR_PROFILE_SUFFIX);
    int error = fd < 0 ? errno : write_tree(tree, fd);
    if (fd >= 0)
        instr_storage_close(fd);
    if (error)
        instr_process_stop(error);
    if (tree->save_time)
        plan_save(tree);
}
