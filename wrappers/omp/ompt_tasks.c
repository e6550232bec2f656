/* OMPT's callbacks for explicit tasks. */
#include "wrappers/omp/ompt.h"

#include "measurement/api/event.h"
#include "wrappers/omp/task.h"

/* All that we know of a task fits in its 64 bits of tool data, so that it owns no memory. From the
 * top: whether it is an untied task that has begun, the number of its construct, its creator and
 * its generation. An implicit task has 0. */
enum { GENERATION_BITS = 32, CREATOR_BITS = 31 - OMP_TASK_NUMBER_BITS };
static const uint64_t HAS_BEGUN = 1ull << 63;

/* Values that OpenMP 5.1 added, which not every omp-tools.h names. */
enum { TASK_IS_TASKWAIT = 0x10, STATUS_TASKWAIT_COMPLETE = 8 };

static uint64_t pack(uint32_t number, struct omp_task_id task)
{
    return ((uint64_t)number << CREATOR_BITS | task.creator) << GENERATION_BITS | task.generation;
}

static struct omp_task_id id_of(uint64_t value)
{
    return (struct omp_task_id){(value >> GENERATION_BITS) % (1u << CREATOR_BITS), (uint32_t)value};
}

static const struct omp_construct *construct_of(uint64_t value)
{
    return omp_task_construct((value & ~HAS_BEGUN) >> (GENERATION_BITS + CREATOR_BITS));
}

static bool is_task(uint64_t value, struct omp_task_id task)
{
    struct omp_task_id id = id_of(value);
    return id.generation == task.generation && (id.generation == 0 || id.creator == task.creator);
}

/* The frame of the task that runs, if that is an untied one. */
static const struct omp_frame *running_untied(struct omp_thread *thread)
{
    const struct omp_frame *frame = omp_enclosing(thread, OMP_FRAME_TASK);
    return frame && frame->construct->kind == OMP_UNTIED_TASK ? frame : NULL;
}

/* libomp completes an untied task on whichever thread is last to return from one of its parts,
 * and tells the thread that ran the final part nothing. */
void ompt_return_to_task(struct omp_thread *thread, const ompt_data_t *running)
{
    if (!running || is_task(running->value, thread->context.task))
        return;
    const struct omp_frame *frame = running_untied(thread);
    if (frame && is_task(running->value, frame->outer.task))
        omp_complete(thread, frame, instr_now());
}

static bool is_in_taskloop(struct omp_thread *thread)
{
    const struct omp_frame *top = omp_top(thread);
    return top && top->construct && top->construct->kind == OMP_TASKLOOP;
}

static void on_task_create(ompt_data_t *parent UNUSED, const ompt_frame_t *frame UNUSED,
                           ompt_data_t *task, int flags, int has_dependences UNUSED,
                           const void *address)
{
    task->value = 0;
    struct omp_thread *thread = omp_thread();
    if (!thread)
        return;
    /* A wait for dependences is reported as a task. */
    if (flags & TASK_IS_TASKWAIT) {
        omp_enter(thread, ompt_construct(thread, address, OMP_TASKWAIT));
        return;
    }
    if (!(flags & ompt_task_explicit))
        return;

    enum omp_kind kind = flags & ompt_task_untied ? OMP_UNTIED_TASK : OMP_TASK;
    const struct omp_construct *construct = ompt_construct(thread, address, kind);
    if (!construct || !construct->number || thread->context.index >> CREATOR_BITS)
        return;

    uint64_t time = instr_now();
    instr_token token = is_in_taskloop(thread) ? 0 : instr_enter(construct->part, time, NULL);
    task->value = pack(construct->number, omp_task_create(thread, time));
    instr_leave(token, time);
}

static void end_task(struct omp_thread *thread, const ompt_data_t *task)
{
    /* A cancelled task ends without having begun. */
    const struct omp_frame *frame = omp_enclosing(thread, OMP_FRAME_TASK);
    if (frame && task->value && is_task(task->value, thread->context.task))
        omp_complete(thread, frame, instr_now());
}

static void enter_task(struct omp_thread *thread, ompt_data_t *task)
{
    const struct omp_construct *construct = construct_of(task->value);
    if (task->value & HAS_BEGUN) {
        omp_task_resume(thread, construct, id_of(task->value), instr_now());
        return;
    }
    if (construct->kind == OMP_UNTIED_TASK)
        task->value |= HAS_BEGUN;
    omp_task_enter(thread, construct, construct->region, id_of(task->value), instr_now());
}

static void switch_task(struct omp_thread *thread, const ompt_data_t *prior, ompt_data_t *next)
{
    /* An untied task ends a part by switching to the task that started it. That is the task
     * itself if the part ran at once, with no return in between. */
    const struct omp_frame *untied = running_untied(thread);
    if (untied && is_task(prior->value, thread->context.task) &&
        (next->value == prior->value || is_task(next->value, untied->outer.task))) {
        omp_close(thread, untied, instr_now());
    } else if (next->value) {
        enter_task(thread, next);
    }
}

static void on_task_schedule(ompt_data_t *prior, ompt_task_status_t status, ompt_data_t *next)
{
    /* Any thread may fulfil the event of a detached task, which runs no code of the task. */
    if (!prior || status == ompt_task_early_fulfill || status == ompt_task_late_fulfill)
        return;
    struct omp_thread *thread = omp_thread();
    if (!thread)
        return;

    if ((int)status == STATUS_TASKWAIT_COMPLETE) {
        omp_leave(thread, OMP_TASKWAIT);
        return;
    }
    ompt_return_to_task(thread, prior);
    if (status != ompt_task_switch && status != ompt_task_yield)
        end_task(thread, prior);
    else if (next)
        switch_task(thread, prior, next);
    omp_await_release(thread);
}

void ompt_observe_tasks(ompt_set_callback_t set)
{
    OMPT_REGISTER(set, task_create, task_create, on_task_create);
    OMPT_REGISTER(set, task_schedule, task_schedule, on_task_schedule);
}
