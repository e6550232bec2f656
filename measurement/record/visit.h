/* The general way to open and close visits and to write records, for every mode. The probes have a
 * shorter one of their own. The thread is claimed or held. */
#pragma once

#include "measurement/api/clock.h"
#include "measurement/record/chunk.h"
#include "measurement/record/places.h"
#include "measurement/record/profile.h"
#include "measurement/record/regions.h"
#include "trace/format/encode.h"

/** Gives a new location its stack. */
bool instr_stack_create(struct instr_thread *thread);

/** Makes room for one more frame, or stops the recording. */
bool instr_stack_grow(struct instr_thread *thread);

/** Leaves all visits deeper than `depth`. */
void instr_stack_close(struct instr_thread *thread, size_t depth, uint64_t time);

/** In a forked child, opens again the visits that were open at the fork. */
void instr_stack_inherit(struct instr_thread *thread, const struct instr_thread *parent);

/** Writes an Enter or Leave at the thread's `last_time`, with the counters and any attributes, and
 *  sets the depth. There is room for two events. */
void instr_write_visit_fully(struct instr_thread *thread, uint8_t kind, uint32_t region,
                             const struct instr_attribute *attributes, size_t count, size_t depth);

/** Moves the thread's time on, but never back. */
INSTR_INLINE uint64_t instr_advance_time(struct instr_thread *thread, uint64_t time)
{
    return thread->last_time = time > thread->last_time ? time : thread->last_time;
}

/** Accepts the event that lies before `end`. The order is what instr_thread_repair relies on;
 *  `depth_before` was set before the event was encoded. */
INSTR_INLINE void instr_accept_event(struct instr_thread *thread, uint8_t *end, size_t depth)
{
    atomic_signal_fence(memory_order_seq_cst);
    thread->depth = depth;
    thread->events++;
    atomic_signal_fence(memory_order_seq_cst);
    thread->next = end;
    instr_chunk_publish(thread, end);
}

INSTR_INLINE bool instr_make_room(struct instr_thread *thread, uint64_t time)
{
    return INSTR_LIKELY(instr_chunk_has_room(thread)) || instr_chunk_renew(thread, time);
}

/** Writes a record that is no Enter or Leave, once there is room. */
INSTR_INLINE void instr_write_record(struct instr_thread *thread, uint64_t time,
                                     const struct instr_record *record)
{
    bool is_same_time = time <= thread->last_time && thread->events;
    time = is_same_time ? INSTR_SAME_TIME : instr_advance_time(thread, time);
    thread->depth_before = thread->depth;
    instr_accept_event(thread, instr_encode_record(thread->next, time, record), thread->depth);
}

/** Writes an Enter or Leave of `known`, and moves one level in or out. `callsite` may be NULL. */
INSTR_INLINE void instr_write_visit(struct instr_thread *thread, uint64_t time, uint8_t kind,
                                    const struct instr_known_region *known,
                                    const struct instr_callsite *callsite)
{
    uint8_t *at = thread->next;
    size_t depth = thread->depth, list_size = callsite ? callsite->size : 0;
    uint8_t *end = at + list_size + known->event_size;
    bool enters = kind == INSTR_RECORD_ENTER;
    uint64_t bytes = enters ? known->enter_bytes : known->leave_bytes;
    thread->depth_before = depth;
    memcpy(at + 1, &time, sizeof time);
    if (callsite)
        memcpy(at + INSTR_TIME_SIZE, callsite->bytes, sizeof callsite->bytes);
    memcpy(at + INSTR_TIME_SIZE + list_size, &bytes, sizeof bytes);
    instr_encode_commit(at, INSTR_MARK_TIME);
    instr_accept_event(thread, end, enters ? depth + 1 : depth - 1);
}

/** Fills in the frame above the innermost, for which there is room. */
INSTR_INLINE void instr_prepare_frame(struct instr_thread *thread, struct instr_region *descriptor,
                                      struct instr_known_region *known, uint64_t time,
                                      const struct instr_callsite *callsite, bool is_protected)
{
    /* Field by field: a copy of the whole would stall on the stores that built it. */
    struct instr_frame *frame = &thread->frames[thread->depth + 1];
    frame->known = known;
    frame->descriptor = descriptor;
    frame->entered = time;
    frame->node = 0;
    frame->callsite = callsite ? callsite->id + 1 : 0;
    frame->is_protected = is_protected;
}

/** Writes the Enter of the prepared frame, with counters or attributes. */
void instr_write_enter_fully(struct instr_thread *thread, const struct instr_callsite *callsite,
                             const struct instr_attribute *attributes, size_t count);

/** Opens a visit, with fewer than INSTR_MAX_ATTRIBUTES attributes. Returns its token, or 0. */
INSTR_INLINE instr_token instr_visit_open(struct instr_thread *thread,
                                          struct instr_region *descriptor,
                                          struct instr_known_region *known, uint64_t time,
                                          const struct instr_callsite *callsite,
                                          const struct instr_attribute *attributes, size_t count)
{
    if (INSTR_UNLIKELY(thread->depth == thread->deepest) && !instr_stack_grow(thread))
        return 0;
    if (!instr_process.is_profile && !instr_make_room(thread, time))
        return 0;
    size_t depth = thread->depth + 1;
    time = instr_advance_time(thread, time);
    instr_prepare_frame(thread, descriptor, known, time, callsite, known->is_parallel);

    if (INSTR_UNLIKELY(instr_process.is_profile))
        return instr_profile_enter(thread, attributes, count) ? depth : 0;
    if (INSTR_UNLIKELY(count || thread->counting))
        instr_write_enter_fully(thread, callsite, attributes, count);
    else
        instr_write_visit(thread, time, INSTR_RECORD_ENTER, known, callsite);
    return depth;
}

/** Closes the innermost visit. Returns false, and leaves it open, if the recording has stopped. */
INSTR_INLINE bool instr_visit_close(struct instr_thread *thread, uint64_t time,
                                    const struct instr_attribute *attributes, size_t count)
{
    if (!instr_process.is_profile && !instr_make_room(thread, time))
        return false;
    instr_advance_time(thread, time);
    const struct instr_known_region *known = thread->frames[thread->depth].known;
    size_t depth = thread->depth - 1;

    if (instr_process.is_profile)
        instr_profile_leave(thread, attributes, count);
    else if (count || thread->counting)
        instr_write_visit_fully(thread, INSTR_RECORD_LEAVE, known->id, attributes, count, depth);
    else
        instr_write_visit(thread, thread->last_time, INSTR_RECORD_LEAVE, known, NULL);
    return true;
}

/** Closes the visits inside that of `token`. Returns whether that is then the innermost. */
INSTR_INLINE bool instr_visit_expose(struct instr_thread *thread, instr_token token, uint64_t time)
{
    if (INSTR_UNLIKELY(token < thread->depth && token > INSTR_ROOT_DEPTH))
        instr_stack_close(thread, token, time);
    return token == thread->depth && token > INSTR_ROOT_DEPTH;
}
