/* What each thread has open: constructs, tasks and teams. OMPT, POMP and the wrappers of libgomp
 * all work through this, which is why they give the same call tree. */
#pragma once

#include "wrappers/omp/construct.h"

enum omp_frame_type {
    OMP_FRAME_CONSTRUCT,
    OMP_FRAME_BODY,    /* the sblock of a construct */
    OMP_FRAME_BARRIER, /* the implicit barrier of a construct or team */
    OMP_FRAME_USER,
    OMP_FRAME_TASK,
    OMP_FRAME_TEAM,
};

/** Unique in a team. Generation 0 is the implicit task of thread `creator`. */
struct omp_task_id {
    uint32_t creator, generation;
};

/** Where the thread stands among teams and tasks. */
struct omp_context {
    uint32_t team; /* INSTR_NO_ID outside all */
    uint32_t index;
    struct omp_task_id task;
};

struct omp_frame {
    enum omp_frame_type type;
    bool has_called;                       /* rewritten, and its call of libgomp has been made */
    const struct omp_construct *construct; /* NULL if it could not be defined */
    instr_token token;
    union {
        struct omp_context outer; /* TASK and TEAM: what its end restores */
        struct omp_hold {
            struct lock *lock;
            uint32_t order;
        } hold; /* BODY: what its end releases, if anything. CONSTRUCT: the lock of its body */
        uint64_t body_path; /* CONSTRUCT, if libgomp's `single`: the call path of its body */
    };
};

enum { OMP_HELD_LOCKS = 8, OMP_RECENT = 256, OMP_APART = 128 };

struct omp_thread {
    struct omp_frame *frames;
    size_t depth, capacity;
    bool is_broken; /* it ran out of memory, and records no more */
    struct omp_context context;

    /* When the top frame ended, if it stays open only because what follows may belong in it. */
    uint64_t finished_at;
    uint64_t began_at; /* its work for its master */
    bool has_hook;

    uint32_t generation;
    struct omp_hold held[OMP_HELD_LOCKS];
    size_t held_count;
    instr_token lock_visit;                    /* for OMPT: of the lock function under way */
    const struct omp_construct *passed_single; /* for libgomp: another thread took its body */

    struct omp_fork *fork, *spare_forks;
    void *stacks;          /* from which it has forked */
    uint32_t last_team;    /* the latest that it was a worker of */
    uint32_t initial_team; /* holds its tasks outside any parallel region */
    uint64_t continued_path;
    bool is_named;
    const struct omp_fork *last_fork;

    /* The program's loops empty the caches, so each step of a search would miss. */
    const struct omp_construct *recent[OMP_RECENT];

    /* When a team that it worked for last ended. Only masters write here. */
    _Alignas(OMP_APART) _Atomic uint64_t released_at;
};

/** Memory that shares no cache line with any other, and is never freed; or NULL. A line that two
 *  threads write costs more than all of a region's events. */
void *omp_allocate_apart(size_t size);

/** When the closing barrier of a worker's present team ended, or 0 if it has not. */
static inline uint64_t omp_release_time(struct omp_thread *thread)
{
    uint64_t time = atomic_load_explicit(&thread->released_at, memory_order_acquire);
    return time > thread->began_at ? time : 0;
}

/** Whether the calling thread is one of libomp's hidden helpers, which run `target nowait`, or is
 *  in a team that one of them forked. It then has no state, and none of its constructs is recorded.
 */
extern _Thread_local bool omp_is_helper __attribute__((tls_model("initial-exec")));

/** The calling thread's state, or NULL if it is not recorded. Closes a finished frame. */
struct omp_thread *omp_thread(void);

/** The same, but a finished frame stays on top. The caller resumes it or calls omp_settle. */
struct omp_thread *omp_thread_unsettled(void);
void omp_settle(struct omp_thread *thread);

static inline struct omp_frame *omp_top(struct omp_thread *thread)
{
    return thread->depth ? &thread->frames[thread->depth - 1] : NULL;
}

/** As omp_construct_at, but faster. */
const struct omp_construct *omp_recent_construct(struct omp_thread *thread, const void *address,
                                                 enum omp_kind kind);

/** Adds a frame for a visit that was entered. Returns NULL when out of memory. */
struct omp_frame *omp_push(struct omp_thread *thread, enum omp_frame_type type,
                           const struct omp_construct *construct, instr_token token);

/** Enters a construct. Atomics and flushes are throttled like functions: they hold no wait. */
void omp_enter(struct omp_thread *thread, const struct omp_construct *construct);

/** The same for any other kind, where the clock has been read. */
void omp_enter_at(struct omp_thread *thread, const struct omp_construct *construct, uint64_t time);

/** These enter a part of the innermost construct. `lock` is acquired with the body, or NULL. */
void omp_enter_body(struct omp_thread *thread, struct lock *lock, uint64_t time);
void omp_enter_barrier(struct omp_thread *thread, uint64_t time);

/** The innermost frame that is not a user region, or NULL. */
struct omp_frame *omp_innermost(struct omp_thread *thread);

/** The innermost frame of that type, or NULL. The search ends at a task or a team. */
struct omp_frame *omp_enclosing(struct omp_thread *thread, enum omp_frame_type type);

/** The work-sharing construct that is open in this team and task, or NULL. */
struct omp_frame *omp_open_work(struct omp_thread *thread);

/** The innermost construct of that kind in the running task, or NULL. */
struct omp_frame *omp_find(struct omp_thread *thread, enum omp_kind kind);

/** Closes that, with all inside it. */
void omp_leave(struct omp_thread *thread, enum omp_kind kind);

/** Closes `frame` and all above it; a task among them is suspended. Ignores NULL. */
void omp_close(struct omp_thread *thread, const struct omp_frame *frame, uint64_t time);

/** The same, but `task` is complete. */
void omp_complete(struct omp_thread *thread, const struct omp_frame *task, uint64_t time);

/** Ends the top frame at `time`, but closes it only before the thread's next event. */
void omp_finish(struct omp_thread *thread, uint64_t time);

/** Takes that back, if the frame is of `construct` and ended less than `microseconds` ago. */
bool omp_resume(struct omp_thread *thread, const struct omp_construct *construct, uint64_t time,
                unsigned microseconds);

/** Whether the innermost frame is the closing barrier of a team. */
static inline bool omp_is_in_closing_barrier(const struct omp_thread *thread)
{
    return thread->depth > 1 && thread->frames[thread->depth - 1].type == OMP_FRAME_BARRIER &&
           thread->frames[thread->depth - 2].type == OMP_FRAME_TEAM;
}

/** Call whenever the thread may be a worker that idles in its team's closing barrier, from which it
 *  does not come back until the next fork. Closes the team at its true end if anything else happens
 *  first. */
void omp_await_release(struct omp_thread *thread);
