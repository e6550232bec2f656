#include "wrappers/omp/task.h"

#include "measurement/api/event.h"
#include "wrappers/omp/team.h"

static void record(struct omp_thread *thread, uint8_t kind, struct omp_task_id task, uint64_t time)
{
    instr_write(time, &(struct instr_record){.kind = kind,
                                             .comm = omp_current_team(thread),
                                             .creator = task.creator,
                                             .generation = task.generation});
}

struct omp_task_id omp_task_new(struct omp_thread *thread)
{
    thread->generation = thread->generation % (UINT32_MAX - 1) + 1;
    return (struct omp_task_id){thread->context.index, thread->generation};
}

struct omp_task_id omp_task_create(struct omp_thread *thread, uint64_t time)
{
    struct omp_task_id task = omp_task_new(thread);
    record(thread, INSTR_RECORD_THREAD_TASK_CREATE, task, time);
    return task;
}

static void push_task(struct omp_thread *thread, const struct omp_construct *construct,
                      struct omp_task_id task, instr_token token)
{
    struct omp_frame *frame = omp_push(thread, OMP_FRAME_TASK, construct, token);
    if (frame)
        frame->outer = thread->context;
    thread->context.task = task;
}

void omp_task_enter(struct omp_thread *thread, const struct omp_construct *construct,
                    struct instr_region *region, struct omp_task_id task, uint64_t time)
{
    record(thread, INSTR_RECORD_THREAD_TASK_SWITCH, task, time);
    push_task(thread, construct, task, instr_enter(region, time, NULL));
}

void omp_task_resume(struct omp_thread *thread, const struct omp_construct *construct,
                     struct omp_task_id task, uint64_t time)
{
    static const struct instr_attribute no_visit = {INSTR_ATTRIBUTE_POLL_COUNT, INSTR_TYPE_UINT64,
                                                    0};
    record(thread, INSTR_RECORD_THREAD_TASK_SWITCH, task, time);
    push_task(thread, construct, task,
              instr_enter_with(construct->region, time, NULL, &no_visit, 1));
}

void omp_task_end(struct omp_thread *thread, const struct omp_frame *task)
{
    omp_complete(thread, task, instr_now());
    omp_await_release(thread);
}

void omp_task_return(struct omp_thread *thread, struct omp_task_id resumed, bool is_complete,
                     uint64_t time)
{
    if (is_complete)
        record(thread, INSTR_RECORD_THREAD_TASK_COMPLETE, thread->context.task, time);
    record(thread, INSTR_RECORD_THREAD_TASK_SWITCH, resumed, time);
    thread->context.task = resumed;
}
