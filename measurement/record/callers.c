#include "measurement/record/callers.h"

/* Whether an event at `time` can do without the nine bytes of that. */
static bool can_share_time(const struct instr_thread *thread, uint64_t time)
{
    return time <= thread->last_time && thread->events && !thread->counting &&
           instr_chunk_has_room(thread);
}

static void write_without_time(struct instr_thread *thread, uint8_t kind,
                               const struct instr_known_region *known, size_t depth)
{
    struct instr_record record = {.kind = kind, .region = known->id};
    thread->depth_before = thread->depth;
    instr_accept_event(thread, instr_encode_record(thread->next, INSTR_SAME_TIME, &record), depth);
}

void instr_callers_close_from(struct instr_thread *thread, instr_token token)
{
    while (thread->depth >= token && can_share_time(thread, 0))
        write_without_time(thread, INSTR_RECORD_LEAVE, thread->frames[thread->depth].known,
                           thread->depth - 1);
    instr_stack_close(thread, token - 1, 0);
    thread->idle_callers = 0;
}

static bool open_caller(struct instr_thread *thread, struct instr_region *region, uint64_t time,
                        uint64_t calls)
{
    struct instr_known_region *known = instr_region_resolve(thread, region);
    if (!known)
        return false;
    /* The readers of a trace count the calls themselves. */
    struct instr_attribute visits = {INSTR_ATTRIBUTE_POLL_COUNT, INSTR_TYPE_UINT64, calls};
    if (!can_share_time(thread, time) || thread->depth == thread->deepest)
        return instr_visit_open(thread, region, known, time, NULL, &visits,
                                instr_process.is_profile && calls != 1);
    instr_prepare_frame(thread, region, known, thread->last_time, NULL, false);
    write_without_time(thread, INSTR_RECORD_ENTER, known, thread->depth + 1);
    return true;
}

instr_token instr_callers_open(struct instr_thread *thread, const struct instr_callers *callers,
                               uint64_t time, uint64_t calls)
{
    size_t first = instr_true_depth(thread) + 1, same = 0;
    size_t count = callers ? callers->count : 0;
    while (same < count && first + same <= thread->depth &&
           thread->frames[first + same].descriptor == callers->regions[same])
        same++;
    if (first + same <= thread->depth)
        instr_callers_close_from(thread, first + same);
    thread->idle_callers = 0;
    while (same < count && open_caller(thread, callers->regions[same], time, calls))
        same++;
    return same ? first : 0;
}

bool instr_callers_keep(struct instr_thread *thread, instr_token token)
{
    if (!token || token > thread->depth)
        return false;
    if (instr_process.is_profile)
        instr_callers_close_from(thread, token);
    else
        thread->idle_callers = token;
    return thread->idle_callers;
}
