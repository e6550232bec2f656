/* The functions that rewritten constructs call, from C and from Fortran. */
#include "wrappers/omp/pomp.h"

#include "measurement/api/event.h"
#include "wrappers/omp/runtime.h"
#include "wrappers/omp/task.h"
#include "wrappers/omp/team.h"

#define C_STRING SIZE_MAX

/* Iterations of a taskloop that follow each other within this time are one task. */
enum { ITERATION_GAP_MICROSECONDS = 20 };

static void enter(const char *site, size_t length)
{
    struct omp_thread *thread = pomp_thread();
    if (thread)
        omp_enter(thread, omp_construct_of_site(site, length));
}

void POMP_Enter(const char *site)
{
    enter(site, C_STRING);
}

void POMP_Enter_body(void)
{
    struct omp_thread *thread = pomp_thread();
    if (!thread)
        return;
    const struct omp_frame *frame = omp_innermost(thread);
    struct lock *lock = frame && frame->construct ? frame->construct->lock : NULL;
    /* libgomp's wrapper knows the lock that code which was not rewritten takes too. */
    omp_enter_body(thread, lock && frame->hold.lock ? frame->hold.lock : lock, instr_now());
}

void POMP_Enter_barrier(void)
{
    struct omp_thread *thread = pomp_thread();
    if (thread)
        omp_enter_barrier(thread, instr_now());
}

void POMP_Leave(void)
{
    struct omp_thread *thread = pomp_thread();
    const struct omp_frame *frame = thread ? omp_innermost(thread) : NULL;
    if (!frame || frame->type == OMP_FRAME_TASK || frame->type == OMP_FRAME_TEAM)
        return;
    /* A throttled atomic must not cost a read of the clock. */
    bool is_throttled = !frame->token && frame == omp_top(thread);
    omp_close(thread, frame, is_throttled ? 0 : instr_now());
}

void POMP_Passed_barrier(void)
{
    struct omp_thread *thread = pomp_thread();
    const struct omp_frame *frame = thread ? omp_innermost(thread) : NULL;
    if (!frame)
        return;
    if (frame->type != OMP_FRAME_BARRIER)
        omp_enter_barrier(thread, 0);
    POMP_Leave();
}

static POMP_Handle fork_team(const char *site, size_t length)
{
    struct omp_thread *thread = pomp_thread();
    if (!thread)
        return 0;
    static atomic_bool has_forked;
    if (!atomic_load_explicit(&has_forked, memory_order_relaxed) &&
        !atomic_exchange(&has_forked, true))
        omp_note_unseen_modules();
    struct omp_request request = {.construct = omp_construct_of_site(site, length),
                                  .pool = omp_runtime_function(FUNCTION_omp_get_thread_num)};
    return (uintptr_t)omp_fork(thread, &request);
}

POMP_Handle POMP_Fork(const char *site)
{
    return fork_team(site, C_STRING);
}

static uint32_t ask_runtime(enum omp_function function)
{
    return (uint32_t)((int (*)(void))omp_runtime_function(function))();
}

void POMP_Team_begin(POMP_Handle team)
{
    struct omp_thread *thread = team ? pomp_thread() : NULL;
    if (thread)
        omp_team_begin(thread, (struct omp_fork *)team, ask_runtime(FUNCTION_omp_get_thread_num),
                       ask_runtime(FUNCTION_omp_get_num_threads));
}

void POMP_Team_end(void)
{
    struct omp_thread *thread = pomp_thread();
    if (thread)
        omp_close(thread, omp_enclosing(thread, OMP_FRAME_TEAM), instr_now());
}

void POMP_Join(void)
{
    struct omp_thread *thread = pomp_thread();
    if (thread)
        omp_join(thread, instr_now());
}

static POMP_Handle create_task(const char *site, size_t length)
{
    struct omp_thread *thread = pomp_thread();
    if (!thread)
        return 0;
    const struct omp_construct *construct = omp_construct_of_site(site, length);
    uint64_t time = instr_now();
    omp_push(thread, OMP_FRAME_CONSTRUCT, construct,
             instr_enter(construct ? construct->part : NULL, time, NULL));
    struct omp_task_id task = omp_task_create(thread, time);
    return (uint64_t)task.creator << 32 | task.generation;
}

POMP_Handle POMP_Task_create(const char *site)
{
    return create_task(site, C_STRING);
}

static void begin_task(const char *site, size_t length, uint64_t handle)
{
    struct omp_thread *thread = pomp_thread();
    if (!thread)
        return;
    const struct omp_construct *construct = omp_construct_of_site(site, length);
    struct omp_task_id task = {(uint32_t)(handle >> 32), (uint32_t)handle};
    omp_task_enter(thread, construct, construct ? construct->region : NULL,
                   handle ? task : omp_task_new(thread), instr_now());
}

void POMP_Task_begin(const char *site, POMP_Handle task)
{
    begin_task(site, C_STRING, task);
}

void POMP_Task_end(void)
{
    struct omp_thread *thread = pomp_thread();
    const struct omp_frame *task = thread ? omp_enclosing(thread, OMP_FRAME_TASK) : NULL;
    if (task)
        omp_task_end(thread, task);
}

static void begin_iteration(const char *site, size_t length)
{
    struct omp_thread *thread = pomp_stands_back() ? NULL : omp_thread_unsettled();
    if (!thread)
        return;
    const struct omp_construct *construct = omp_construct_of_site(site, length);
    uint64_t time = instr_now();
    if (omp_resume(thread, construct, time, ITERATION_GAP_MICROSECONDS))
        return;
    omp_settle(thread);
    omp_task_enter(thread, construct, construct ? construct->part : NULL, omp_task_new(thread),
                   time);
}

void POMP_Iteration_begin(const char *site)
{
    begin_iteration(site, C_STRING);
}

void POMP_Iteration_end(void)
{
    struct omp_thread *thread = pomp_thread();
    const struct omp_frame *task = thread ? omp_enclosing(thread, OMP_FRAME_TASK) : NULL;
    if (!task)
        return;
    uint64_t time = instr_now();
    omp_close(thread, task + 1, time);
    omp_finish(thread, time);
}

static void fortran_fork(const char *site, int64_t *team, size_t length)
{
    *team = (int64_t)fork_team(site, length);
}

static void fortran_team_begin(const int64_t *team)
{
    POMP_Team_begin((POMP_Handle)*team);
}

static void fortran_task_create(const char *site, int64_t *task, size_t length)
{
    *task = (int64_t)create_task(site, length);
}

static void fortran_task_begin(const char *site, const int64_t *task, size_t length)
{
    begin_task(site, length, (uint64_t)*task);
}

FORTRAN_NAMES(pomp_enter, enter);
FORTRAN_NAMES(pomp_enter_body, POMP_Enter_body);
FORTRAN_NAMES(pomp_enter_barrier, POMP_Enter_barrier);
FORTRAN_NAMES(pomp_leave, POMP_Leave);
FORTRAN_NAMES(pomp_passed_barrier, POMP_Passed_barrier);
FORTRAN_NAMES(pomp_fork, fortran_fork);
FORTRAN_NAMES(pomp_team_begin, fortran_team_begin);
FORTRAN_NAMES(pomp_team_end, POMP_Team_end);
FORTRAN_NAMES(pomp_join, POMP_Join);
FORTRAN_NAMES(pomp_task_create, fortran_task_create);
FORTRAN_NAMES(pomp_task_begin, fortran_task_begin);
FORTRAN_NAMES(pomp_task_end, POMP_Task_end);
FORTRAN_NAMES(pomp_iteration_begin, begin_iteration);
FORTRAN_NAMES(pomp_iteration_end, POMP_Iteration_end);
