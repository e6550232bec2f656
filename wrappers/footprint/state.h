/* The state of a memory run: regions, each thread's open calls, and OpenMP teams.
 *
 * An access goes to the innermost open call alone. When that ends, what it did is counted, and
 * appended to its region and to its caller. */
#pragma once

#include "instr/memory_probe.h"
#include "wrappers/footprint/bytes.h"
#include "wrappers/footprint/hot.h"

#define HIDDEN __attribute__((visibility("hidden")))

enum { DEEPEST_FRAME = 400, FIRST_CALLS = 16 };

/** A thread's counts only rise: a call's share is the difference. */
enum count {
    COUNT_SAME,
    COUNT_UNIT,
    COUNT_STRIDED,
    COUNT_IRREGULAR,
    COUNT_TRAFFIC,
    COUNT_PARALLEL, /* operations that are not on the longest chain */
    COUNT_OPERATIONS,
    COUNT_FLOPS,
    COUNT_MATH_CALLS,
    COUNT_UNSEEN_CALLS,
    COUNT_KINDS
};

struct counts {
    uint64_t of[COUNT_KINDS];
};

/** Bits: what is known about a loop. */
enum finding {
    FOUND_REPEATED = 1 << 0, /* it made two iterations in one call */
    FOUND_REDUCTION = 1 << 1,
    FOUND_CARRIED = 1 << 2,
    FOUND_OVERWRITE = 1 << 3, /* of a temporary */
    FOUND_FORK = 1 << 4,      /* other threads have worked for it */
    FOUND_ANTI = 1 << 5,      /* an iteration overwrote the input of an earlier one */
    FOUND_LAST_WINS = 1 << 6, /* or its result, unread */
};

/** Ranks the worst dependence among `findings`; 0 if there is none. */
static inline int harm_of(unsigned findings)
{
    if (findings & FOUND_CARRIED)
        return 3;
    return findings & FOUND_ANTI ? 2 : (findings & FOUND_REDUCTION) != 0;
}

struct call {
    struct counts counts;
    struct byte_counts bytes;
};

struct main_loop {
    const struct region *region;
    uint64_t operations;
};

/** All that touched memory in some stretch of the run. */
struct usage {
    struct table bytes;
    struct hot hot;
    uint64_t pages_appended; /* since `bytes` was compacted */
};

struct region {
    struct entry entry;
    uint32_t id, line;
    uint8_t role;
    bool is_chosen; /* measuring may begin here */
    const char *name, *file;

    instr_lock lock; /* guards what follows */
    bool in_team;
    unsigned findings;
    const struct place *cause;
    const struct region *function;
    struct main_loop main_loop;
    uint64_t calls, iterations;
    struct call total, largest, *first_calls;
    struct usage usage;
};

/** What the threads of a team have handed in. */
struct instr_memory_team {
    struct frame *fork;
    uint64_t clock; /* at the fork */

    instr_lock lock; /* guards what follows, and the fork's usage and main loop */
    uint64_t last_clock, spans, longest_span;
    struct counts of_workers;
};

enum frame_kind {
    FRAME_CALL,   /* of a function or a loop, with its own usage */
    FRAME_INNER,  /* of an inner loop, which has none */
    FRAME_REPEAT, /* of a loop that is open already, through recursion */
    FRAME_FORK,
    FRAME_MEMBER,
};

struct frame {
    enum frame_kind kind;
    bool in_team;
    uint32_t thread;
    struct region *region;
    struct frame *parent; /* a team member's is the fork, which may be another thread's */
    struct frame *loop;   /* the innermost at or around this frame, or NULL */
    struct frame *holder; /* the same for a frame that has a usage */
    uint64_t serial;      /* tells this use of the frame from all others on its thread */
    uintptr_t stack_top;
    struct counts at_entry;
    struct main_loop main_loop;
    struct usage usage;

    /* Of a loop. Its teams' threads add findings too. */
    uint64_t iterations, entry_clock, iteration_clock;
    struct instr_memory_site *in_register;
    _Atomic unsigned findings;
    const struct place *_Atomic cause; /* of the worst of them */

    struct instr_memory_team team; /* of a fork */
    struct table shared_loops;     /* the same; guarded by the team's lock */
};

/** What one thread remembers about an instruction. */
struct cursor {
    uintptr_t address, stride;
    uint64_t page_number, serial; /* for which `page` holds */
    struct page *page;
    const struct place *place;
    struct history *history; /* of some page: see dependence.h */
    uint64_t unused;         /* makes the size a power of two */
};

enum thread_state {
    THREAD_FOOTPRINTS, /* in a region, at the first level */
    THREAD_FULL,       /* the same at the second */
    THREAD_IDLE,       /* in none */
    THREAD_BUSY,       /* in a probe, or not to be measured */
    THREAD_NEW,
};

struct thread {
    volatile enum thread_state state;
    uint32_t cursor_count;
    struct cursor *cursors; /* by a site's id, less 1 */
    uint64_t serial;        /* that of the innermost frame with a usage */
    struct counts counts;   /* without instr_memory_work */
    uint64_t clock;         /* ticks with each iteration */

    struct frame *top; /* or NULL */
    uint32_t number, depth;
    uint64_t frames_opened;
    uint32_t region_count, *open_visits; /* by a region's id; with those of the team's masters */
    uintptr_t stack_begin, stack_end, lowest_stack;
    struct thread *next_spare;
    struct frame *frames; /* they never move, since workers point to their master's */
    struct pool pool;
};

/** The calling thread's. NULL only while the loader relocates, when a resolver may run. */
extern __thread struct thread *own_thread HIDDEN __attribute__((tls_model("initial-exec")));

/** Stands for a thread that is not measured. */
extern struct thread no_thread HIDDEN;

static inline struct thread *this_thread(void)
{
    return __builtin_expect(own_thread != NULL, 1) ? own_thread : &no_thread;
}

/** Whether the run has the second level. */
extern bool run_is_full HIDDEN;

/* threads.c */

/** Gives the calling thread a state, and starts the run if need be. NULL if it is not measured. */
struct thread *thread_adopt(void);

/** Makes the calling thread busy and returns it; NULL if it is so already. */
static inline struct thread *thread_seize(void)
{
    struct thread *thread = this_thread();
    if (thread->state >= THREAD_BUSY)
        return thread->state == THREAD_NEW ? thread_adopt() : NULL;
    thread->state = THREAD_BUSY;
    atomic_signal_fence(memory_order_seq_cst);
    return thread;
}

static inline void thread_release(struct thread *thread)
{
    atomic_signal_fence(memory_order_seq_cst);
    thread->state = !thread->top ? THREAD_IDLE : run_is_full ? THREAD_FULL : THREAD_FOOTPRINTS;
}

/* regions.c */

/** Reads the variables that choose regions. */
void regions_prepare(void);

/** Returns NULL for a region that is left out, and switches its descriptor off. */
struct region *region_of(struct thread *thread, struct instr_region *descriptor);

/** Gives the site an id, and the thread a cursor for it, if they have none. NULL when out of
 * memory. */
const struct place *place_of(struct thread *thread, struct instr_memory_site *site);

/** Calls `visit` for each region, holding its lock. */
void regions_visit(void (*visit)(const struct region *region, void *data), void *data);

/** Says which of the chosen regions were never entered. */
void regions_check_choice(void);

/* frames.c */

/** Opens a frame inside `parent`. Returns NULL if the stack is full. */
struct frame *frame_push(struct thread *thread, enum frame_kind kind, struct frame *parent);

/** Closes the frames that lie deeper than `depth`. */
void frames_close(struct thread *thread, uint32_t depth);

/** Notes one more or one fewer open visit of `region`. False when out of memory. */
bool count_visit(struct thread *thread, const struct region *region, int change);

void usage_append(struct usage *usage, struct pool *pool, const struct usage *later);
void add_call(struct call *total, const struct call *call);
void main_loop_offer(struct main_loop *main_loop, struct main_loop candidate);

/* teams.c. `counts` are those since the frame was opened. */

void team_close_member(struct thread *thread, struct frame *member, const struct counts *counts);

/** Takes the bytes of a loop that each thread of a team runs, so that they count once for all.
 *  Returns false for any other frame. */
bool team_take_loop(struct thread *thread, const struct frame *loop, const struct counts *counts);

void team_close_fork(struct thread *thread, struct frame *fork);

/* output.c */

/** Writes the process's part of memory.jsonl. Returns false, with errno set, on failure. */
bool output_write(int fd);
