/* OMPT's callbacks for teams, work-sharing and synchronisation. */
#include "wrappers/omp/ompt.h"

#include "measurement/api/event.h"
#include "measurement/api/location.h"
#include "wrappers/omp/team.h"

/* Values that OpenMP 5.1 added or deprecated, which not every omp-tools.h names. */
enum {
    SYNC_BARRIER = 1,
    SYNC_BARRIER_IMPLICIT = 2,
    SYNC_BARRIER_IMPLICIT_WORKSHARE = 8,
    SYNC_BARRIER_IMPLICIT_PARALLEL = 9,
    SYNC_BARRIER_TEAMS = 10,
    CALLBACK_MASKED = 21,
};

/* Its address stands for the fork of any team of helpers. */
static char helpers;

static void become_helper(void)
{
    omp_is_helper = true;
    instr_location_be_device();
}

/* No other team is forked by libomp itself on a thread that is in no construct. */
static bool forks_hidden_helpers(const void *address)
{
    if (!ompt_is_in_runtime(address))
        return false;
    if (!instr_location_exists())
        return true;
    const struct omp_thread *thread = omp_thread();
    return thread && thread->depth == 0 && !thread->fork && instr_location_number() > 0;
}

static void on_parallel_begin(ompt_data_t *task UNUSED, const ompt_frame_t *frame UNUSED,
                              ompt_data_t *parallel, unsigned requested, int flags,
                              const void *address)
{
    if (omp_is_helper || forks_hidden_helpers(address)) {
        become_helper();
        parallel->ptr = &helpers;
        return;
    }
    struct omp_thread *thread = omp_thread();
    enum omp_kind kind = flags & ompt_parallel_league ? OMP_TEAMS : OMP_PARALLEL;
    struct omp_request request = {.construct =
                                      thread ? ompt_construct(thread, address, kind) : NULL,
                                  .most_threads = requested};
    if (address && !ompt_is_in_runtime(address))
        request.site = (struct call_site){address, __builtin_frame_address(0), NULL};
    parallel->ptr = thread ? omp_fork(thread, &request) : NULL;
}

static void on_parallel_end(ompt_data_t *parallel UNUSED, ompt_data_t *task UNUSED,
                            int flags UNUSED, const void *address UNUSED)
{
    struct omp_thread *thread = omp_thread();
    if (thread)
        omp_join(thread, instr_now());
}

static void end_team(struct omp_thread *thread)
{
    const struct omp_frame *team = omp_enclosing(thread, OMP_FRAME_TEAM);
    if (!team)
        return;

    if (thread->context.index > 0) {
        uint64_t released = omp_release_time(thread);
        omp_close(thread, team, released ? released : instr_now());
        return;
    }

    uint64_t time = instr_now();
    /* libomp reports no closing barrier for a team of one; the rewriter shows it. */
    if (team == omp_top(thread))
        omp_enter_barrier(thread, time);
    omp_release_workers(thread, time);
    omp_close(thread, omp_enclosing(thread, OMP_FRAME_TEAM), time);
}

static void on_implicit_task(ompt_scope_endpoint_t endpoint, ompt_data_t *parallel,
                             ompt_data_t *task, unsigned size, unsigned index, int flags UNUSED)
{
    bool begins = endpoint == ompt_scope_begin;
    /* A thread's initial task follows no fork. */
    if (begins && !(parallel && parallel->ptr))
        return;
    if (begins && parallel->ptr == &helpers)
        become_helper();
    else if (begins)
        omp_is_helper = false; /* the pool lends its threads to any team */
    struct omp_thread *thread = omp_thread();
    if (thread && begins) {
        task->value = 0;
        omp_team_begin(thread, parallel->ptr, index, size);
    } else if (thread) {
        end_team(thread);
    }
}

/* Work-sharing does not nest, and holds no barrier. So one that is still open has ended
 * unreported: it was cancelled, or it is a `single` that GCC compiled. */
static void close_unreported_work(struct omp_thread *thread)
{
    const struct omp_frame *work = omp_open_work(thread);
    if (work)
        omp_close(thread, work, instr_now());
}

static enum omp_kind kind_of_work(ompt_work_t type)
{
    switch (type) {
    case ompt_work_sections:
        return OMP_SECTIONS;
    case ompt_work_single_executor:
    case ompt_work_single_other:
        return OMP_SINGLE;
    case ompt_work_workshare:
        return OMP_WORKSHARE;
    case ompt_work_distribute:
        return OMP_DISTRIBUTE;
    case ompt_work_taskloop:
        return OMP_TASKLOOP;
    default:
        return OMP_FOR;
    }
}

/* Its barrier is reported after its end, and belongs inside. */
static void finish_work(struct omp_thread *thread)
{
    const struct omp_frame *work = omp_open_work(thread);
    if (!work)
        return;
    uint64_t time = instr_now();
    omp_close(thread, work + 1, time);
    omp_finish(thread, time);
}

static void enter_or_leave(struct omp_thread *thread, ompt_scope_endpoint_t endpoint,
                           const void *address, enum omp_kind kind)
{
    if (endpoint == ompt_scope_begin)
        omp_enter(thread, ompt_construct(thread, address, kind));
    else
        omp_leave(thread, kind);
}

static void on_work(ompt_work_t type, ompt_scope_endpoint_t endpoint, ompt_data_t *parallel UNUSED,
                    ompt_data_t *task UNUSED, uint64_t count UNUSED, const void *address)
{
    struct omp_thread *thread = omp_thread();
    if (!thread)
        return;
    enum omp_kind kind = kind_of_work(type);
    if (kind == OMP_TASKLOOP) {
        enter_or_leave(thread, endpoint, address, kind);
    } else if (endpoint == ompt_scope_begin) {
        close_unreported_work(thread);
        omp_enter(thread, ompt_construct(thread, address, kind));
        if (type == ompt_work_single_executor)
            omp_enter_body(thread, NULL, 0);
    } else {
        finish_work(thread);
    }
}

/* It stays open until the implicit task ends, which follows its own end at once. */
static void begin_closing_barrier(struct omp_thread *thread)
{
    const struct omp_frame *team = omp_enclosing(thread, OMP_FRAME_TEAM);
    if (!team)
        return;
    uint64_t time = instr_now();
    omp_close(thread, team + 1, time);
    omp_enter_barrier(thread, time);
    if (thread->context.index == 0)
        omp_expect_release(thread);
    omp_await_release(thread);
}

static void begin_implicit_barrier(struct omp_thread *thread, const void *address)
{
    thread->finished_at = 0;
    const struct omp_frame *work = omp_open_work(thread);
    if (!work) {
        omp_enter(thread, ompt_construct(thread, address, OMP_IMPLICIT_BARRIER));
        return;
    }
    uint64_t time = instr_now();
    omp_close(thread, work + 1, time);
    omp_enter_barrier(thread, time);
}

static void end_implicit_barrier(struct omp_thread *thread, bool is_last)
{
    const struct omp_frame *work = omp_open_work(thread);
    if (!work)
        omp_leave(thread, OMP_IMPLICIT_BARRIER);
    else if (is_last)
        omp_close(thread, work, instr_now());
    else
        finish_work(thread); /* a reduction or copyprivate has several barriers */
}

/* libomp before 19 has one kind for both implicit barriers. It gives the closing one the address
 * of the region on the master, and none on a worker. */
static bool closes_team(struct omp_thread *thread, int kind, bool begins, const void *address)
{
    if (kind != SYNC_BARRIER_IMPLICIT)
        return kind == SYNC_BARRIER_IMPLICIT_PARALLEL || kind == SYNC_BARRIER_TEAMS;
    if (!begins)
        return omp_is_in_closing_barrier(thread);
    const struct omp_frame *team = omp_enclosing(thread, OMP_FRAME_TEAM);
    return !address || (team && team->construct && team->construct->address == address);
}

static void on_sync_region(ompt_sync_region_t type, ompt_scope_endpoint_t endpoint,
                           ompt_data_t *parallel UNUSED, ompt_data_t *task, const void *address)
{
    struct omp_thread *thread = omp_thread_unsettled();
    if (!thread)
        return;
    int kind = (int)type;
    bool begins = endpoint == ompt_scope_begin;
    bool is_closing = closes_team(thread, kind, begins, address);
    bool is_implicit = kind == SYNC_BARRIER_IMPLICIT || kind == SYNC_BARRIER_IMPLICIT_WORKSHARE ||
                       kind == ompt_sync_region_barrier_implementation;
    if (is_implicit && begins && !is_closing) {
        begin_implicit_barrier(thread, address);
        return;
    }

    omp_settle(thread);
    if (is_closing) {
        if (begins)
            begin_closing_barrier(thread);
        else if (thread->context.index > 0) {
            __builtin_prefetch(&thread->released_at);
            __builtin_prefetch(thread->last_fork);
        }
        return;
    }

    ompt_return_to_task(thread, task);
    if (is_implicit) {
        end_implicit_barrier(thread, kind == SYNC_BARRIER_IMPLICIT_WORKSHARE);
    } else if (kind == SYNC_BARRIER || kind == ompt_sync_region_barrier_explicit) {
        close_unreported_work(thread);
        enter_or_leave(thread, endpoint, address, OMP_BARRIER);
    } else if (kind == ompt_sync_region_taskwait) {
        enter_or_leave(thread, endpoint, address, OMP_TASKWAIT);
    } else if (kind == ompt_sync_region_taskgroup) {
        enter_or_leave(thread, endpoint, address, OMP_TASKGROUP);
    }
}

/* Sets the wait at the end of a taskgroup apart from its body. The group's end closes it. */
static void on_sync_wait(ompt_sync_region_t type, ompt_scope_endpoint_t endpoint,
                         ompt_data_t *parallel UNUSED, ompt_data_t *task UNUSED,
                         const void *address UNUSED)
{
    if (type != ompt_sync_region_taskgroup || endpoint != ompt_scope_begin)
        return;
    struct omp_thread *thread = omp_thread();
    if (thread)
        omp_enter(thread, ompt_construct(thread, NULL, OMP_TASKWAIT));
}

static void on_masked(ompt_scope_endpoint_t endpoint, ompt_data_t *parallel UNUSED,
                      ompt_data_t *task UNUSED, const void *address)
{
    struct omp_thread *thread = omp_thread();
    if (thread)
        enter_or_leave(thread, endpoint, address, OMP_MASTER);
}

static void on_flush(ompt_data_t *data UNUSED, const void *address)
{
    struct omp_thread *thread = omp_thread();
    if (!thread)
        return;
    omp_enter(thread, ompt_construct(thread, address, OMP_FLUSH));
    omp_leave(thread, OMP_FLUSH);
}

void ompt_observe_regions(ompt_set_callback_t set)
{
    OMPT_REGISTER(set, parallel_begin, parallel_begin, on_parallel_begin);
    OMPT_REGISTER(set, parallel_end, parallel_end, on_parallel_end);
    OMPT_REGISTER(set, implicit_task, implicit_task, on_implicit_task);
    OMPT_REGISTER(set, work, work, on_work);
    OMPT_REGISTER(set, sync_region, sync_region, on_sync_region);
    OMPT_REGISTER(set, sync_region_wait, sync_region, on_sync_wait);
    OMPT_REGISTER(set, flush, flush, on_flush);
    set((ompt_callbacks_t)CALLBACK_MASKED, (ompt_callback_t)on_masked);
}
