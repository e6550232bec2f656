#include "trace/write/sums.h"

#include "trace/format/encode.h"

enum {
    /* The rest of a deeper path is cut off, and its sums go to the deepest region that is kept. */
    DEEPEST_PATH = 256,
    /* Damaged trees could continue each other in a circle. */
    MOST_CONTINUATIONS = 4096,
};

/* The keys of a path's regions, in a ring that keeps those nearest the root. */
struct chain {
    uint64_t keys[DEEPEST_PATH];
    size_t length;
};

static void follow(const struct instr_sum_writer *writer, const struct instr_profile_header *tree,
                   uint32_t index, struct chain *chain)
{
    chain->length = 0;
    for (int hops = 0; tree && index && index < tree->node_count && hops < MOST_CONTINUATIONS;) {
        const struct instr_profile_node *node = instr_profile_node(tree, index);
        if (node->kind == INSTR_NODE_CONTINUED) {
            tree = writer->tree_of(writer->context, instr_profile_path_thread(node->key));
            index = instr_profile_path_node(node->key);
            hops++;
            continue;
        }
        if (node->kind == INSTR_NODE_REGION)
            chain->keys[chain->length++ % DEEPEST_PATH] = node->key;
        index = node->parent;
    }
}

static uint64_t key_at_depth(const struct chain *chain, size_t depth)
{
    return chain->keys[(chain->length - 1 - depth) % DEEPEST_PATH];
}

static void write_sum(const struct instr_sum_writer *writer, const struct chain *chain,
                      const struct instr_attribute *sum)
{
    size_t length = chain->length < DEEPEST_PATH ? chain->length : DEEPEST_PATH;
    for (size_t depth = 0; depth < length; depth++) {
        uint64_t key = key_at_depth(chain, depth), callsite = key >> 32;
        struct instr_record enter = {.kind = INSTR_RECORD_ENTER, .region = (uint32_t)key};
        struct instr_attribute attributes[] = {
            {INSTR_ATTRIBUTE_POLL_COUNT, INSTR_TYPE_UINT64, 0},
            {INSTR_ATTRIBUTE_CALLSITE, INSTR_TYPE_CALLSITE, callsite - 1},
        };
        writer->write(writer->context, &enter, attributes, callsite ? 2 : 1);
    }
    for (size_t depth = length; depth > 0; depth--) {
        struct instr_record leave = {.kind = INSTR_RECORD_LEAVE,
                                     .region = (uint32_t)key_at_depth(chain, depth - 1)};
        writer->write(writer->context, &leave, sum, depth == length);
    }
}

void instr_sums_write(const struct instr_sum_writer *writer, uint32_t thread, uint64_t written)
{
    const struct instr_profile_header *tree = writer->tree_of(writer->context, thread);
    uint64_t number = 0;
    for (uint32_t index = 1; tree && index < tree->node_count; index++) {
        const struct instr_profile_node *node = instr_profile_node(tree, index);
        if (node->kind != INSTR_NODE_QUANTITY || node->sum == 0)
            continue;
        struct chain chain;
        follow(writer, tree, node->parent, &chain);
        struct instr_attribute sum = {(uint32_t)node->key, INSTR_TYPE_DOUBLE,
                                      instr_double_bits(node->sum)};
        if (chain.length > 0 && ++number > written)
            write_sum(writer, &chain, &sum);
    }
}
