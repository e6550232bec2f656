/* libgomp's parallel regions. Each thread runs the region's body inside a function of ours. Its
 * wait in the closing barrier lasts from there until the master's call returns. */
#include "wrappers/omp/gomp.h"

#include "measurement/api/event.h"
#include "measurement/api/location.h"
#include "wrappers/omp/team.h"

/* The first arguments of every function that forks. */
enum { BODY, DATA, THREADS };

/* Bounds the memory for a team that is asked to be larger than it can be. */
enum { MOST_THREADS = 1 << 16 };

/* A needless store would take the memory out of the workers' caches. */
#define UPDATE(field, value)                \
    do {                                    \
        __typeof__(field) wanted = (value); \
        if ((field) != wanted)              \
            (field) = wanted;               \
    } while (0)

static struct omp_thread *begin_team(struct omp_fork *fork)
{
    const struct omp_job *job = omp_job_of(fork);
    struct omp_thread *thread = omp_thread();
    if (!thread)
        return NULL;
    /* The master has written these. Fetched now, they arrive together with libgomp's own. */
    __builtin_prefetch(&thread->released_at);
    __builtin_prefetch(job->data);
    omp_team_begin(thread, fork, (uint32_t)job->runtime->thread_number(),
                   (uint32_t)job->runtime->team_size());
    if (job->work)
        omp_enter(thread, job->work);
    return thread;
}

static void enter_closing_barrier(void)
{
    struct omp_thread *thread = omp_thread_unsettled();
    const struct omp_frame *team = thread ? omp_enclosing(thread, OMP_FRAME_TEAM) : NULL;
    if (!team)
        return;
    uint64_t time = instr_now();
    gomp_end_single(thread, time, true);
    omp_close(thread, team + 1, time);
    omp_enter_barrier(thread, time);
    omp_await_release(thread);
}

/* A nested team's workers end with it, and would be gone before they learnt when. So it gets a
 * barrier of its own, which costs little beside starting them. This kind gives way to `cancel`. */
static void leave_nested_team(const struct omp_job *job)
{
    bool is_worker = job->runtime->thread_number() > 0;
    if (!job->is_split && job->runtime->team_size() > 1)
        ((bool (*)(void))job->runtime->functions[ENTRY_GOMP_barrier_cancel])();
    struct omp_thread *thread = is_worker ? omp_thread() : NULL;
    if (thread)
        omp_close(thread, omp_enclosing(thread, OMP_FRAME_TEAM), instr_now());
}

static void run_body(void *fork)
{
    const struct omp_job *job = omp_job_of(fork);
    bool is_recorded = begin_team(fork);
    job->body(job->data);
    if (is_recorded)
        enter_closing_barrier();
    if (job->level > 1)
        leave_nested_team(job);
}

/* Records the fork, and makes the call run run_body. `work` is OMP_PARALLEL if the construct is not
 * a combined one. NULL if the region is not recorded, or not by us. */
static struct omp_fork *fork_team(struct gomp_call *call, enum omp_kind work, void *reductions,
                                  bool is_split)
{
    const struct gomp_runtime *runtime = call->runtime;
    struct omp_thread *thread = gomp_thread(runtime);
    if (!thread)
        return NULL;
    gomp_word body = call->arguments[BODY];
    /* A function may end with a jump to libgomp if its region shares no local variable. */
    if (!call->arguments[DATA])
        call->site.maker = (const char *)body + 1;
    uint32_t threads = (uint32_t)call->arguments[THREADS] ?: (uint32_t)runtime->most_threads();
    struct omp_fork *fork =
        omp_fork(thread, &(struct omp_request){gomp_construct_of_body(thread, body, OMP_PARALLEL),
                                               threads < MOST_THREADS ? threads : MOST_THREADS,
                                               (const void *)runtime->thread_number, call->site});
    if (!fork)
        return NULL;

    struct omp_job *job = omp_job_of(fork);
    UPDATE(job->reductions, reductions);
    UPDATE(job->body, (void (*)(void *))body);
    UPDATE(job->data, (void *)call->arguments[DATA]);
    UPDATE(job->runtime, runtime);
    UPDATE(job->work, work == OMP_PARALLEL ? NULL : gomp_construct_of_body(thread, body, work));
    UPDATE(job->level, runtime->level() + 1);
    UPDATE(job->is_split, is_split);
    call->arguments[BODY] = (gomp_word)run_body;
    call->arguments[DATA] = (gomp_word)fork;
    return fork;
}

static void join_team(struct omp_fork *fork)
{
    struct omp_thread *thread = omp_thread();
    if (!thread)
        return;
    uint64_t time = instr_now();
    if (omp_job_of(fork)->level == 1)
        omp_release_workers(thread, time);
    omp_close(thread, omp_enclosing(thread, OMP_FRAME_TEAM), time);
    omp_join(thread, time);
}

static gomp_word run_region(struct gomp_call *call, enum omp_kind work, void *reductions)
{
    struct omp_fork *fork = fork_team(call, work, reductions, false);
    gomp_word result = gomp_pass(call);
    if (fork)
        join_team(fork);
    return result;
}

gomp_word gomp_parallel(struct gomp_call *call)
{
    return run_region(call, OMP_PARALLEL, NULL);
}

gomp_word gomp_parallel_loop(struct gomp_call *call)
{
    return run_region(call, OMP_FOR, NULL);
}

gomp_word gomp_parallel_sections(struct gomp_call *call)
{
    return run_region(call, OMP_SECTIONS, NULL);
}

gomp_word gomp_parallel_reductions(struct gomp_call *call)
{
    return run_region(call, OMP_PARALLEL, *(void **)call->arguments[DATA]);
}

/* Before GCC 4.9, the program started the workers, ran the body itself, and ended the region. */
static gomp_word start_region(struct gomp_call *call, enum omp_kind work)
{
    struct omp_fork *fork = fork_team(call, work, NULL, true);
    gomp_word result = gomp_pass(call);
    if (fork)
        begin_team(fork);
    return result;
}

gomp_word gomp_parallel_start(struct gomp_call *call)
{
    return start_region(call, OMP_PARALLEL);
}

gomp_word gomp_parallel_loop_start(struct gomp_call *call)
{
    return start_region(call, OMP_FOR);
}

gomp_word gomp_parallel_sections_start(struct gomp_call *call)
{
    return start_region(call, OMP_SECTIONS);
}

gomp_word gomp_parallel_end(struct gomp_call *call)
{
    struct omp_thread *thread = gomp_thread_unsettled(call->runtime);
    struct omp_fork *fork = thread ? thread->fork : NULL;
    const struct omp_job *job = fork ? omp_job_of(fork) : NULL;
    if (!job || !job->is_split || job->runtime != call->runtime ||
        job->level != call->runtime->level())
        return gomp_pass(call);
    enter_closing_barrier();
    gomp_word result = gomp_pass(call);
    join_team(fork);
    return result;
}

static void forget_workers(void)
{
    struct omp_thread *thread = instr_location_exists() ? omp_thread() : NULL;
    if (thread)
        omp_forget_workers(thread);
}

/* A pause ends the pool's threads, and a target region that runs on the host has its own. */
gomp_word gomp_change_pool(struct gomp_call *call)
{
    forget_workers();
    gomp_word result = gomp_pass(call);
    forget_workers();
    return result;
}
