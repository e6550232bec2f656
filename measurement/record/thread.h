/* The state of one location, and how its thread gets exclusive use of it.
 *
 * A thread claims its state around every event by raising a flag and then reading the gate. That
 * needs no atomic operation: one that wants all locations closes the gate, has the kernel order
 * everyone's memory, and waits for the flags to fall (see hold.h). The same flag keeps out a signal
 * handler that interrupts a probe. */
#pragma once

#include "instr/probe.h"
#include "measurement/api/location.h"
#include "measurement/process/process.h"
#include "trace/format/live_format.h"

#define INSTR_LIKELY(condition) __builtin_expect(!!(condition), 1)
#define INSTR_UNLIKELY(condition) __builtin_expect(!!(condition), 0)
#define INSTR_INLINE static inline __attribute__((always_inline))

/** An open visit. */
struct instr_frame {
    struct instr_known_region *known;
    struct instr_region *descriptor; /* may be gone, unless the visit's own exit is running */
    uint64_t entered;
    uint32_t node;             /* in the call tree; 0 until it is looked up */
    uint32_t callsite : 31;    /* its id plus 1, or 0 */
    uint32_t is_protected : 1; /* this region and all around it are safe from throttling */
};

/** The depth of a thread with no open visit. Its frame stands for no region. */
enum { INSTR_ROOT_DEPTH = 1 };

/** A thread's visits to one region since it last added them to the process's totals. */
struct instr_tally {
    uint64_t ticks, calls;
};

/** The part of its event file that a thread is filling. */
struct instr_chunk {
    struct instr_ring *ring; /* NULL before the first event */
    uint64_t offset;         /* of its chunk in the file */
    size_t room;             /* the bytes of that which are granted so far */
    uint64_t granted;        /* the bytes of the file that the disk had space for */
    uint64_t renewal_ticks;
    struct instr_windowing *windowing; /* NULL while it keeps every event: see budget.h */
};

/** The call paths of a location: see profile_format.h. */
struct instr_tree {
    struct instr_profile_header *header; /* in `part`; NULL until it is needed */
    struct instr_part *part;
    size_t node_size;
    struct instr_map children;
};

enum instr_activity {
    INSTR_IDLE,
    INSTR_BUSY,
    INSTR_IN_HOOK, /* between the events of a deferred hook */
};

struct instr_thread {
    /* The probes use these. */
    _Atomic uint8_t activity;
    uint8_t activity_at_rest;
    uint32_t tally_count;
    _Atomic uint64_t key; /* see the gate in process.h */
    uint8_t *next, *limit;
    struct instr_frame *frames;
    size_t depth, deepest; /* the innermost frame, and the last that there is room for */
    size_t depth_before;   /* the event that is being written; lets it be taken back */
    uint64_t last_time, events;
    struct instr_tally *tallies; /* by region id */
    struct instr_chunk chunk;

    uint32_t number;
    int32_t open_scopes; /* teams, collectives and the like that have begun but not ended */
    bool is_miscounted;  /* `events` may be off by one */
    atomic_bool is_held; /* another thread is using it: see hold.h */
    struct instr_tree tree;
    struct instr_counting *counting;   /* or NULL */
    struct instr_map places;           /* what it has asked about code addresses */
    uint32_t unloads;                  /* the count at which that holds */
    struct instr_fold *fold;           /* NULL before the first failed poll */
    bool is_polling;                   /* no other event has followed the latest */
    instr_token idle_callers;          /* the outermost that is open between calls, or 0 */
    struct instr_spans *spans;         /* NULL before a script's first */
    struct instr_stack_log *stack_log; /* NULL before its first sample */
    void *signal_stack;
    void *slots[INSTR_ADAPTER_COUNT];
    struct {
        instr_deferred *hook;
        void *data;
    } deferred[INSTR_ADAPTER_COUNT];
    struct instr_thread_cores cores;
    struct instr_thread *previous, *next_free;
};

#define INSTR_TLS __thread __attribute__((tls_model("initial-exec")))

/** A thread without a location points to a state that is always busy. It is NULL only in code that
 *  the loader runs while it relocates, such as a resolver. */
extern INSTR_TLS struct instr_thread *instr_this_thread __attribute__((visibility("hidden")));

/** Set while this thread works on the locations of others. */
extern INSTR_TLS bool instr_is_holder __attribute__((visibility("hidden")));

extern struct instr_thread instr_sheltered_thread;

INSTR_INLINE struct instr_thread *instr_own_thread(void)
{
    return INSTR_LIKELY(instr_this_thread) ? instr_this_thread : &instr_sheltered_thread;
}

/** Why a thread claims its state. */
enum instr_purpose {
    INSTR_TO_LOOK = 0,
    INSTR_TO_BEGIN = 1 << 0, /* start the recording and take a location, if need be */
    INSTR_TO_WRITE = 1 << 1, /* run the deferred hooks first */
    INSTR_TO_PROBE = 1 << 2, /* on behalf of the program's own code, which hooks never run */
};

struct instr_thread *instr_thread_claim_slowly(unsigned purpose);

INSTR_INLINE void instr_thread_set_activity(struct instr_thread *thread, uint8_t activity)
{
    atomic_store_explicit(&thread->activity, activity, memory_order_release);
    atomic_signal_fence(memory_order_seq_cst);
}

INSTR_INLINE uint8_t instr_thread_activity(const struct instr_thread *thread)
{
    return atomic_load_explicit(&thread->activity, memory_order_relaxed);
}

INSTR_INLINE uint64_t instr_thread_key(const struct instr_thread *thread)
{
    return atomic_load_explicit(&thread->key, memory_order_relaxed);
}

/** Returns the calling thread's state, or NULL if nothing may be recorded now. */
INSTR_INLINE struct instr_thread *instr_thread_claim(unsigned purpose)
{
    struct instr_thread *thread = instr_this_thread;
    if (INSTR_LIKELY(thread && instr_thread_activity(thread) == INSTR_IDLE)) {
        instr_thread_set_activity(thread, INSTR_BUSY);
        uint64_t harmless = INSTR_KEY_GENERAL | (purpose & INSTR_TO_WRITE ? 0 : INSTR_KEY_DEFERRED);
        if (INSTR_LIKELY(instr_gate() == (instr_thread_key(thread) & ~harmless)))
            return thread;
        instr_thread_set_activity(thread, INSTR_IDLE);
    }
    return instr_thread_claim_slowly(purpose);
}

INSTR_INLINE void instr_thread_release(struct instr_thread *thread)
{
    instr_thread_set_activity(thread, thread->activity_at_rest);
}

/** As instr_defer, for a thread that is claimed. */
void instr_thread_defer(struct instr_thread *thread, enum instr_adapter adapter,
                        instr_deferred *hook, void *data);

/** Runs the pending hooks of a claimed thread, which is also `instr_this_thread`. */
void instr_thread_run_hooks(struct instr_thread *thread, bool is_last);

/** Whether `thread` is a location of this process, rather than a placeholder or a parent's. */
bool instr_thread_is_ours(const struct instr_thread *thread);

/** Whether `thread` is the state that the calling thread had before it forked. */
bool instr_thread_is_inherited(const struct instr_thread *thread);

/** Makes the calling thread's state usable again if it was left in the middle of an event: a signal
 *  handler has jumped out, or is ending the process. */
void instr_thread_repair(struct instr_thread *thread);

/** Arranges for locations to be released when their threads end. */
void instr_threads_prepare(void);
