/* The tree in which a gap's events are added up. Private to this folder. */
#pragma once

#include "common/map.h"
#include "trace/windows/sieve.h"

/** Makes room for `count` items in pages of which `*room` are there. Sets the sieve's error. */
bool instr_sieve_reserve(struct instr_sieve *sieve, void *items, size_t *room, size_t count,
                         size_t size);

static inline uint64_t instr_gap_key(uint32_t parent, uint64_t first, uint64_t second)
{
    return instr_hash(instr_hash(first + ((uint64_t)parent << 40)) ^ second) | UINT64_C(1) << 63;
}

/** That of a plain visit needs no hash, as long as the numbers fit. */
static inline uint64_t instr_visit_key(uint32_t parent, uint32_t region)
{
    return (uint64_t)parent << 32 | region;
}

static inline size_t instr_gap_slot(const struct instr_sieve *sieve, uint64_t key)
{
    size_t slot = key * UINT64_C(0x9e3779b97f4a7c15) >> 32;
    while (sieve->table[slot &= sieve->table_size - 1] &&
           sieve->nodes[sieve->table[slot]].key != key)
        slot++;
    return slot;
}

/** The node with that key, or 0. */
static inline uint32_t instr_gap_find(const struct instr_sieve *sieve, uint64_t key)
{
    return sieve->table[instr_gap_slot(sieve, key)];
}

/** Adds a node of zeros. Returns 0 if the tree is full, or memory. */
uint32_t instr_gap_add(struct instr_sieve *sieve, uint32_t parent, uint64_t key);

/** Leaves only an empty root. */
void instr_gap_clear(struct instr_sieve *sieve);

/** Notes what is open as a gap begins. */
void instr_gap_remember(struct instr_sieve *sieve);

/** Adds an event that opens and closes nothing, and the attributes of one that does. */
void instr_gap_fold_record(struct instr_sieve *sieve, const struct instr_raw_event *event);
void instr_gap_fold_attributes(struct instr_sieve *sieve, uint32_t parent,
                               const struct instr_raw_event *event);

/** Notes a reading of the counters, in a gap or not. */
void instr_gap_read_counters(struct instr_sieve *sieve, const struct instr_raw_event *event);
