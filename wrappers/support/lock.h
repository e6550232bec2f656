/* Numbers a program's locks and their acquisitions, for OTF2's lock records. */
#pragma once

#include "trace/format/records.h"
#include "wrappers/support/registry.h"

struct lock {
    struct registry_entry entry;
    uint32_t id;
    uint8_t paradigm;
    _Atomic uint32_t order;   /* of the latest acquisition, from 1 */
    _Atomic uint32_t depth;   /* how often its holder has a recorded hold on it */
    _Atomic uint32_t waiters; /* for adapters that record only contended locks */
};

/** Returns the lock known by `key`, usually its address; NULL when out of memory. */
struct lock *lock_of(uint64_t key, enum instr_paradigm paradigm);

/** Returns NULL for a lock that lock_of has not seen. */
struct lock *lock_find(uint64_t key);

/** The holder records that it has the lock. Returns the acquisition's order. */
uint32_t lock_record_acquire(struct lock *lock, uint64_t time);

void lock_record_release(const struct lock *lock, uint32_t order, uint64_t time);
