/* THREAD.profile: the call tree of one location, in the byte order of the machine that ran it.
 *
 * A header is followed by nodes, each with `counter_count` 64-bit sums after it. A node's parent
 * comes before it, and node 0 is the root, which stands for no region. The file is right at every
 * moment, so that a killed process leaves a profile up to its last event. Ids are local ones.
 * The root's sums are what passed outside all regions, but only if it has a visit.
 *
 * Beside a trace, the file holds only the paths that have quantities (see sums.h). */
#pragma once

#include <stddef.h>
#include <stdint.h>

#define INSTR_PROFILE_MAGIC 0x464f525052534e49u /* "INSRPROF" */

enum { INSTR_PROFILE_VERSION = 2 };

/** Below this depth, a region that is already on the path continues in the node that it has there.
 */
enum { INSTR_FOLDING_DEPTH = 64 };

struct instr_profile_header {
    uint64_t magic;
    uint32_t version;
    uint32_t node_count;
    uint32_t counter_set, counter_count;
    uint64_t last_time;  /* of the last Enter or Leave */
    uint32_t current;    /* the node that was open from then on */
    uint32_t has_folded; /* recursion was folded somewhere */
};

enum instr_profile_kind {
    INSTR_NODE_ROOT,
    INSTR_NODE_REGION,    /* key: the region, and above it the call site plus 1 */
    INSTR_NODE_CONTINUED, /* key: the instr_callpath that this node stands for */
    INSTR_NODE_QUANTITY,  /* key: an attribute or an instr_profile_sum; belongs to its parent */
};

/** Quantities that come from records. */
enum instr_profile_sum {
    INSTR_SUM_FIRST = 0x7fff0000,
    INSTR_SUM_P2P_SENT = INSTR_SUM_FIRST,
    INSTR_SUM_P2P_RECEIVED,
    INSTR_SUM_COLLECTIVE_SENT,
    INSTR_SUM_COLLECTIVE_RECEIVED,
    INSTR_SUM_RMA_PUT,
    INSTR_SUM_RMA_GET,
    INSTR_SUM_FILE_READ,
    INSTR_SUM_FILE_WRITTEN,
    INSTR_SUM_SENDS,
    INSTR_SUM_EMPTY_SENDS,
    INSTR_SUM_RECEIVES,
    INSTR_SUM_EMPTY_RECEIVES,
    INSTR_SUM_COLLECTIVES,
    INSTR_SUM_EMPTY_COLLECTIVES,
    INSTR_SUM_RMA_TRANSFERS,
    INSTR_SUM_FILE_CALLS,
    INSTR_SUM_FILE_TICKS,
};

/** The key of a sum that belongs to one file. Version 1 has none. */
static inline uint64_t instr_profile_file_key(uint32_t file, enum instr_profile_sum sum)
{
    return (uint64_t)(file + 1) << 32 | sum;
}

struct instr_profile_node {
    uint32_t parent;
    uint16_t kind;  /* enum instr_profile_kind */
    uint16_t depth; /* it stops at the largest value */
    uint64_t key;
    uint64_t visits;
    union {
        uint64_t ticks; /* without those of the callees */
        double sum;     /* of a quantity */
    };
    uint64_t shortest, longest; /* ticks of one visit, with its callees; 0 if none has ended */
    uint64_t counters[];        /* without those of the callees */
};

static inline size_t instr_profile_node_size(uint32_t counter_count)
{
    return sizeof(struct instr_profile_node) + counter_count * sizeof(uint64_t);
}

static inline const struct instr_profile_node *
instr_profile_node(const struct instr_profile_header *header, uint32_t index)
{
    return (const void *)((const char *)(header + 1) +
                          index * instr_profile_node_size(header->counter_count));
}

/** An instr_callpath names a node of some location of the same process. */
static inline uint64_t instr_profile_path(uint32_t thread, uint32_t node)
{
    return node ? (uint64_t)thread << 32 | node : 0;
}

static inline uint32_t instr_profile_path_thread(uint64_t path)
{
    return (uint32_t)(path >> 32);
}

static inline uint32_t instr_profile_path_node(uint64_t path)
{
    return (uint32_t)path;
}
