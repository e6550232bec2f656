/* Which of libgomp's calls are recorded, and where they are in the program. */
#include "wrappers/omp/gomp.h"

#include "measurement/api/location.h"
#include "wrappers/omp/team.h"

struct omp_thread *gomp_thread_unsettled(const struct gomp_runtime *runtime)
{
    bool is_in_team = runtime->level() > 0;
    struct omp_thread *thread =
        is_in_team && !instr_location_exists() ? NULL : omp_thread_unsettled();
    if (!thread)
        return NULL;
    if (thread->finished_at && omp_top(thread)->type == OMP_FRAME_TASK)
        omp_settle(thread);
    /* A worker that seems to wait still has gone on to a team or task that was not recorded. */
    if (omp_is_in_closing_barrier(thread)) {
        omp_await_release(thread);
        return NULL;
    }
    bool is_unrecorded = is_in_team && thread->context.team == INSTR_NO_ID;
    return is_unrecorded || omp_is_forking(thread) ? NULL : thread;
}

struct omp_thread *gomp_thread(const struct gomp_runtime *runtime)
{
    struct omp_thread *thread = gomp_thread_unsettled(runtime);
    if (thread)
        omp_settle(thread);
    return thread;
}

struct omp_frame *gomp_rewritten(struct omp_thread *thread, enum omp_kind kind)
{
    struct omp_frame *frame = omp_innermost(thread);
    return gomp_is_rewritten(frame) && frame->type == OMP_FRAME_CONSTRUCT &&
                   frame->construct->kind == kind
               ? frame
               : NULL;
}

struct omp_thread *gomp_thread_for(const struct gomp_call *call, enum omp_kind kind)
{
    struct omp_thread *thread = gomp_thread(call->runtime);
    return thread && !gomp_rewritten(thread, kind) ? thread : NULL;
}

void gomp_leave(enum omp_kind kind)
{
    struct omp_thread *thread = omp_thread();
    if (thread)
        omp_leave(thread, kind);
}

const struct omp_construct *gomp_construct(struct omp_thread *thread, const struct gomp_call *call,
                                           enum omp_kind kind)
{
    const void *address = call->site.return_address;
    /* The last call of a body may be a jump. The construct of that body then stands in. */
    for (size_t depth = thread->depth; depth > 0 && range_holds(gomp_own_code, address); depth--) {
        const struct omp_frame *frame = &thread->frames[depth - 1];
        bool has_body = frame->type == OMP_FRAME_TEAM || frame->type == OMP_FRAME_TASK;
        if (has_body && frame->construct && frame->construct->address)
            address = frame->construct->address;
    }
    return omp_recent_construct(thread, address, kind);
}
