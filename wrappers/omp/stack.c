#include "wrappers/omp/stack.h"

#include "measurement/api/define.h"
#include "measurement/api/event.h"
#include "measurement/api/location.h"
#include "wrappers/omp/task.h"

#include <string.h>

enum { FIRST_CAPACITY = 32 };

_Thread_local bool omp_is_helper __attribute__((tls_model("initial-exec")));

void *omp_allocate_apart(size_t size)
{
    char *block = instr_allocate(size + 2ul * OMP_APART);
    return block ? block + (-(uintptr_t)block % OMP_APART) : NULL;
}

__attribute__((cold)) static struct omp_thread *new_thread(void)
{
    struct omp_thread *thread = omp_allocate_apart(sizeof *thread);
    if (thread)
        *thread = (struct omp_thread){
            .context.team = INSTR_NO_ID, .last_team = INSTR_NO_ID, .initial_team = INSTR_NO_ID};
    return thread;
}

struct omp_thread *omp_thread_unsettled(void)
{
    void **slot = omp_is_helper ? NULL : instr_location_slot(INSTR_ADAPTER_OPENMP);
    if (!slot)
        return NULL;
    if (!*slot)
        *slot = new_thread();

    struct omp_thread *thread = *slot;
    if (!thread || thread->is_broken)
        return NULL;
    if (thread->has_hook) {
        instr_defer(INSTR_ADAPTER_OPENMP, NULL, NULL);
        thread->has_hook = false;
    }
    return thread;
}

void omp_settle(struct omp_thread *thread)
{
    uint64_t time = thread->finished_at;
    if (!time)
        return;
    thread->finished_at = 0;

    const struct omp_frame *top = omp_top(thread);
    if (top->type == OMP_FRAME_TASK)
        omp_complete(thread, top, time);
    else
        omp_close(thread, top, time);
}

struct omp_thread *omp_thread(void)
{
    struct omp_thread *thread = omp_thread_unsettled();
    if (thread)
        omp_settle(thread);
    return thread;
}

__attribute__((cold)) static bool grow(struct omp_thread *thread)
{
    size_t capacity = 2 * thread->capacity + FIRST_CAPACITY;
    struct omp_frame *frames = omp_allocate_apart(capacity * sizeof *frames);
    thread->is_broken = !frames;
    if (!frames)
        return false;
    if (thread->depth)
        memcpy(frames, thread->frames, thread->depth * sizeof *frames);
    thread->frames = frames;
    thread->capacity = capacity;
    return true;
}

const struct omp_construct *omp_recent_construct(struct omp_thread *thread, const void *address,
                                                 enum omp_kind kind)
{
    const struct omp_construct **recent =
        &thread->recent[instr_hash((uintptr_t)address + kind) % OMP_RECENT];
    if (!*recent || (*recent)->address != address || (*recent)->kind != kind ||
        !omp_construct_is_current(*recent))
        *recent = omp_construct_at(address, kind);
    return *recent;
}

struct omp_frame *omp_push(struct omp_thread *thread, enum omp_frame_type type,
                           const struct omp_construct *construct, instr_token token)
{
    if (thread->depth == thread->capacity && !grow(thread))
        return NULL;
    struct omp_frame *frame = &thread->frames[thread->depth++];
    *frame = (struct omp_frame){.type = type, .construct = construct, .token = token};
    return frame;
}

void omp_enter(struct omp_thread *thread, const struct omp_construct *construct)
{
    struct instr_region *region = construct ? construct->region : NULL;
    instr_token token = 0;
    if (region && construct->kind != OMP_ATOMIC && construct->kind != OMP_FLUSH)
        token = instr_enter(region, instr_now(), NULL);
    else if (region && !__atomic_load_n(&region->off, __ATOMIC_RELAXED))
        token = instr_probe_enter(region);
    omp_push(thread, OMP_FRAME_CONSTRUCT, construct, token);
}

void omp_enter_at(struct omp_thread *thread, const struct omp_construct *construct, uint64_t time)
{
    omp_push(thread, OMP_FRAME_CONSTRUCT, construct,
             instr_enter(construct ? construct->region : NULL, time, NULL));
}

struct omp_frame *omp_innermost(struct omp_thread *thread)
{
    for (size_t depth = thread->depth; depth > 0; depth--)
        if (thread->frames[depth - 1].type != OMP_FRAME_USER)
            return &thread->frames[depth - 1];
    return NULL;
}

struct omp_frame *omp_enclosing(struct omp_thread *thread, enum omp_frame_type type)
{
    for (size_t depth = thread->depth; depth > 0; depth--) {
        struct omp_frame *frame = &thread->frames[depth - 1];
        if (frame->type == type)
            return frame;
        if (frame->type == OMP_FRAME_TEAM ||
            (frame->type == OMP_FRAME_TASK && type != OMP_FRAME_TEAM))
            break;
    }
    return NULL;
}

struct omp_frame *omp_open_work(struct omp_thread *thread)
{
    for (size_t depth = thread->depth; depth > 0; depth--) {
        struct omp_frame *frame = &thread->frames[depth - 1];
        if (frame->type == OMP_FRAME_TEAM || frame->type == OMP_FRAME_TASK)
            break;
        if (frame->type == OMP_FRAME_CONSTRUCT && frame->construct &&
            omp_shares_work(frame->construct->kind))
            return frame;
    }
    return NULL;
}

static const struct omp_construct *innermost_construct(struct omp_thread *thread)
{
    const struct omp_frame *frame = omp_innermost(thread);
    return frame ? frame->construct : NULL;
}

void omp_enter_body(struct omp_thread *thread, struct lock *lock, uint64_t time)
{
    const struct omp_construct *construct = innermost_construct(thread);
    struct omp_hold hold = {lock, lock ? lock_record_acquire(lock, time) : 0};
    instr_token token = instr_enter(construct ? construct->part : NULL, time, NULL);
    struct omp_frame *frame = omp_push(thread, OMP_FRAME_BODY, construct, token);
    if (frame)
        frame->hold = hold;
}

void omp_enter_barrier(struct omp_thread *thread, uint64_t time)
{
    const struct omp_construct *construct = innermost_construct(thread);
    instr_token token = instr_enter(construct ? construct->barrier : NULL, time, NULL);
    omp_push(thread, OMP_FRAME_BARRIER, construct, token);
}

static void close_top(struct omp_thread *thread, uint64_t time, bool completes_task)
{
    const struct omp_frame *frame = &thread->frames[--thread->depth];
    if (frame->token)
        instr_leave(frame->token, time);

    if (frame->type == OMP_FRAME_BODY && frame->hold.lock) {
        lock_record_release(frame->hold.lock, frame->hold.order, time);
    } else if (frame->type == OMP_FRAME_TASK) {
        omp_task_return(thread, frame->outer.task, completes_task, time);
    } else if (frame->type == OMP_FRAME_TEAM) {
        instr_write(time, &(struct instr_record){.kind = INSTR_RECORD_THREAD_TEAM_END,
                                                 .comm = thread->context.team});
        thread->context = frame->outer;
    }
}

void omp_close(struct omp_thread *thread, const struct omp_frame *frame, uint64_t time)
{
    while (frame && thread->frames + thread->depth > frame)
        close_top(thread, time, false);
}

struct omp_frame *omp_find(struct omp_thread *thread, enum omp_kind kind)
{
    for (size_t depth = thread->depth; depth > 0; depth--) {
        struct omp_frame *frame = &thread->frames[depth - 1];
        if (frame->type == OMP_FRAME_TASK || frame->type == OMP_FRAME_TEAM)
            break;
        if (frame->type == OMP_FRAME_CONSTRUCT &&
            (!frame->construct || frame->construct->kind == kind))
            return frame;
    }
    return NULL;
}

void omp_leave(struct omp_thread *thread, enum omp_kind kind)
{
    const struct omp_frame *frame = omp_find(thread, kind);
    if (frame)
        omp_close(thread, frame, frame->token ? instr_now() : 0);
}

void omp_complete(struct omp_thread *thread, const struct omp_frame *task, uint64_t time)
{
    omp_close(thread, task + 1, time);
    close_top(thread, time, true);
}

static bool awaits_release(const struct omp_thread *thread)
{
    return thread->context.index > 0 && omp_is_in_closing_barrier(thread);
}

static void before_next_event(void *data, bool is_last)
{
    struct omp_thread *thread = data;
    thread->has_hook = false;
    omp_settle(thread);
    if (!awaits_release(thread))
        return;

    uint64_t time = omp_release_time(thread);
    if (time)
        omp_close(thread, omp_enclosing(thread, OMP_FRAME_TEAM), time);
    else if (!is_last)
        omp_await_release(thread);
}

void omp_await_release(struct omp_thread *thread)
{
    if (!awaits_release(thread))
        return;
    thread->has_hook = true;
    instr_defer(INSTR_ADAPTER_OPENMP, before_next_event, thread);
}

void omp_finish(struct omp_thread *thread, uint64_t time)
{
    thread->finished_at = time;
    thread->has_hook = true;
    instr_defer(INSTR_ADAPTER_OPENMP, before_next_event, thread);
}

bool omp_resume(struct omp_thread *thread, const struct omp_construct *construct, uint64_t time,
                unsigned microseconds)
{
    static _Atomic uint64_t known_rate;
    if (!thread->finished_at || omp_top(thread)->construct != construct)
        return false;
    uint64_t rate = atomic_load_explicit(&known_rate, memory_order_relaxed);
    if (!rate) {
        rate = instr_ticks_per_second();
        atomic_store_explicit(&known_rate, rate, memory_order_relaxed);
    }
    if (time - thread->finished_at >= rate * microseconds / 1000000)
        return false;
    thread->finished_at = 0;
    return true;
}
