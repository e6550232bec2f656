/* libgomp's barriers and work-sharing. A loop with a static schedule makes no call but its barrier,
 * which is the same as an explicit one. */
#include "wrappers/omp/gomp.h"

#include "measurement/api/callpath.h"
#include "measurement/api/event.h"

/* A thread that passes a `single` by reaches its barrier within this time, if it has one. */
enum { SINGLE_GAP_MICROSECONDS = 200 };

/* The thread, not settled, if the call is to be recorded. Work-sharing holds no other, and no
 * barrier but its own, so any call inside a rewritten one is recorded already. */
static struct omp_thread *team_member(const struct gomp_call *call)
{
    struct omp_thread *thread = gomp_thread_unsettled(call->runtime);
    if (!thread || gomp_is_rewritten(omp_open_work(thread)))
        return NULL;
    const struct omp_frame *frame = omp_innermost(thread);
    bool is_barrier = gomp_is_rewritten(frame) &&
                      (frame->type == OMP_FRAME_BARRIER || frame->construct->kind == OMP_BARRIER);
    /* The team may be that of another runtime, or lie outside a target region. */
    bool is_others = thread->context.team != INSTR_NO_ID && call->runtime->level() == 0;
    return is_barrier || is_others ? NULL : thread;
}

/* No call ends a `single`, so its body is taken to last until the next barrier. With `nowait` it
 * would hold what follows it, so once that is known, the body is no longer shown. */
static void learn(const struct omp_construct *single, bool has_no_barrier)
{
    atomic_bool *known = (atomic_bool *)&single->has_no_barrier;
    if (atomic_load_explicit(known, memory_order_relaxed) != has_no_barrier)
        atomic_store_explicit(known, has_no_barrier, memory_order_relaxed);
}

static bool end_body(struct omp_thread *thread, const struct omp_frame *single, uint64_t time,
                     bool is_at_barrier)
{
    bool is_on_top = omp_top(thread) == single + 1;
    bool is_innermost = is_on_top && instr_callpath_current() == single->body_path;
    if (!is_innermost || !is_at_barrier)
        learn(single->construct, true);
    if (is_innermost)
        omp_close(thread, single + is_at_barrier, time);
    else if (is_on_top)
        thread->depth -= 2; /* a function with probes has returned since, or has been entered */
    return is_innermost && is_at_barrier;
}

bool gomp_end_single(struct omp_thread *thread, uint64_t time, bool is_at_barrier)
{
    const struct omp_construct *passed = thread->passed_single;
    if (passed) {
        thread->passed_single = NULL;
        bool is_own = is_at_barrier && omp_resume(thread, passed, time, SINGLE_GAP_MICROSECONDS);
        learn(passed, !is_own);
        if (is_own)
            return true;
    }
    omp_settle(thread);
    const struct omp_frame *work = omp_open_work(thread);
    return work && work->construct->kind == OMP_SINGLE && !gomp_is_rewritten(work) &&
           end_body(thread, work, time, is_at_barrier);
}

gomp_word gomp_barrier(struct gomp_call *call)
{
    struct omp_thread *thread = team_member(call);
    if (!thread)
        return gomp_pass(call);
    uint64_t time = instr_now();
    bool is_singles = gomp_end_single(thread, time, true);
    if (is_singles)
        omp_enter_barrier(thread, time);
    else
        omp_enter_at(thread, gomp_construct(thread, call, OMP_IMPLICIT_BARRIER), time);
    gomp_word result = gomp_pass(call);
    gomp_leave(is_singles ? OMP_SINGLE : OMP_IMPLICIT_BARRIER);
    return result;
}

/* Returns the construct, if the thread has entered it. */
static const struct omp_construct *enter_work(struct omp_thread *thread,
                                              const struct gomp_call *call, enum omp_kind kind)
{
    const struct omp_construct *construct = thread ? gomp_construct(thread, call, kind) : NULL;
    if (!construct)
        return NULL;
    uint64_t time = instr_now();
    gomp_end_single(thread, time, false);
    omp_enter_at(thread, construct, time);
    return thread->is_broken ? NULL : construct;
}

gomp_word gomp_loop_start(struct gomp_call *call)
{
    enter_work(team_member(call), call, OMP_FOR);
    return gomp_pass(call);
}

gomp_word gomp_sections_start(struct gomp_call *call)
{
    enter_work(team_member(call), call, OMP_SECTIONS);
    return gomp_pass(call);
}

static gomp_word end_work(const struct gomp_call *call, bool has_barrier)
{
    struct omp_thread *thread = team_member(call);
    const struct omp_frame *work = thread ? omp_open_work(thread) : NULL;
    if (!work)
        return gomp_pass(call);
    enum omp_kind kind = work->construct->kind;
    omp_settle(thread);
    if (has_barrier) {
        uint64_t time = instr_now();
        omp_close(thread, work + 1, time);
        omp_enter_barrier(thread, time);
    }
    gomp_word result = gomp_pass(call);
    gomp_leave(kind);
    return result;
}

gomp_word gomp_work_end(struct gomp_call *call)
{
    return end_work(call, true);
}

gomp_word gomp_work_end_nowait(struct gomp_call *call)
{
    return end_work(call, false);
}

static void enter_body(struct omp_thread *thread)
{
    omp_enter_body(thread, NULL, 0);
    if (!thread->is_broken)
        omp_top(thread)[-1].body_path = instr_callpath_current();
}

/* The single on top stays open if its barrier follows at once. */
static void pass_by(struct omp_thread *thread)
{
    thread->passed_single = omp_top(thread)->construct;
    omp_finish(thread, instr_now());
}

gomp_word gomp_single_start(struct gomp_call *call)
{
    /* Outside a team, nothing is sure to end it. */
    struct omp_thread *thread = call->runtime->level() > 0 ? team_member(call) : NULL;
    const struct omp_construct *single = enter_work(thread, call, OMP_SINGLE);
    gomp_word result = gomp_pass(call);
    if (!single)
        return result;
    if (!(uint8_t)result)
        pass_by(thread);
    else if (atomic_load_explicit(&single->has_no_barrier, memory_order_relaxed))
        omp_leave(thread, OMP_SINGLE);
    else
        enter_body(thread);
    return result;
}

/* With `copyprivate`, the others wait in the first call until the body has made the second. All
 * then copy, and meet in a barrier as usual. */
static void leave_copying_barrier(void)
{
    struct omp_thread *thread = omp_thread();
    if (!thread)
        return;
    omp_close(thread, omp_top(thread), instr_now());
    pass_by(thread);
}

gomp_word gomp_single_copy_start(struct gomp_call *call)
{
    struct omp_thread *thread = team_member(call);
    const struct omp_construct *single = enter_work(thread, call, OMP_SINGLE);
    gomp_word result = gomp_pass(call);
    if (!single || !omp_thread())
        return result;
    if (result) {
        omp_enter_barrier(thread, 0);
        leave_copying_barrier();
    } else {
        enter_body(thread);
    }
    return result;
}

gomp_word gomp_single_copy_end(struct gomp_call *call)
{
    struct omp_thread *thread = team_member(call);
    uint64_t time = instr_now();
    if (!thread || !gomp_end_single(thread, time, true))
        return gomp_pass(call);
    omp_enter_barrier(thread, time);
    gomp_word result = gomp_pass(call);
    leave_copying_barrier();
    return result;
}
