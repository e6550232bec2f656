/* The regions that this process has defined, and how descriptors lead to them. */
#pragma once

#include "measurement/record/thread.h"
#include "trace/windows/sieve.h"

/** One region, which equal descriptors share. It lives as long as the process. */
struct instr_known_region {
    uint64_t enter_bytes, leave_bytes; /* its records, ready to be stored after a time */
    size_t event_size;                 /* of either, with the time */
    uint32_t id;
    bool is_parallel;         /* MPI or OpenMP */
    bool is_user_named;       /* an event or a stage */
    atomic_bool is_protected; /* from throttling */
    atomic_bool is_throttled;
    _Atomic uint64_t calls, ticks;
};

static inline void instr_region_set_id(struct instr_known_region *known, uint32_t id)
{
    uint8_t event[INSTR_TIME_SIZE + sizeof(uint64_t)];
    uint64_t packed = instr_pack_region(id);
    known->id = id;
    known->event_size = (size_t)(instr_encode_enter(event, 0, packed) - event);
    memcpy(&known->enter_bytes, event + INSTR_TIME_SIZE, sizeof(uint64_t));
    instr_encode_leave(event, 0, packed);
    memcpy(&known->leave_bytes, event + INSTR_TIME_SIZE, sizeof(uint64_t));
}

/* The words of a descriptor's `state`. */
enum {
    INSTR_STATE_KNOWN,  /* its struct instr_known_region */
    INSTR_STATE_STAMP,  /* the generation in which that holds */
    INSTR_STATE_DETAIL, /* of one made at run time: more than the public fields can say */
};

INSTR_INLINE uint64_t instr_region_stamp(const struct instr_region *region)
{
    return __atomic_load_n(&region->state[INSTR_STATE_STAMP], __ATOMIC_ACQUIRE);
}

/** Valid if the stamp is. */
INSTR_INLINE struct instr_known_region *instr_region_known(const struct instr_region *region)
{
    return (struct instr_known_region *)(uintptr_t)region->state[INSTR_STATE_KNOWN];
}

static inline void instr_region_switch_off(struct instr_region *region)
{
    __atomic_store_n(&region->off, 1, __ATOMIC_RELAXED);
}

/** Defines the region if it is new. Returns NULL if it is filtered, throttled or cannot be defined.
 */
struct instr_known_region *instr_region_register(struct instr_region *region);

INSTR_INLINE struct instr_known_region *instr_region_resolve(const struct instr_thread *thread,
                                                             struct instr_region *region)
{
    if (INSTR_LIKELY(instr_region_stamp(region) == instr_generation(instr_thread_key(thread))))
        return instr_region_known(region);
    return instr_region_register(region);
}

/** For a region's id. The caller is sheltered. */
enum instr_region_class instr_region_class_of(uint32_t id);

/** As instr_region_new, for a region that is named after the code at `address`, unless that is
 * NULL. */
struct instr_region *instr_region_make(const struct instr_region_def *region, uint32_t flags,
                                       const void *address);

/** The kinds of key in the process's map of what it knows. */
enum instr_known_kind {
    INSTR_KNOWN_REGION = 1,
    INSTR_KNOWN_DESCRIPTOR,
    INSTR_KNOWN_MODULE,
    INSTR_KNOWN_CALLSITE,
    INSTR_KNOWN_FILE,
    INSTR_KNOWN_CLASS,
};

/** Adds a number or a string, which may be NULL, to such a key. */
static inline uint64_t instr_key_with(uint64_t key, uint64_t number)
{
    return instr_hash(instr_hash(key) ^ number);
}

uint64_t instr_key_with_text(uint64_t key, const char *text);
