/* The adapters' events. */
#include "measurement/api/event.h"

#include "measurement/record/throttle.h"
#include "measurement/record/visit.h"

/* Records that begin something which a later one must end. */
static const int8_t scope_change[UINT8_MAX + 1] = {
    [INSTR_RECORD_MPI_COLLECTIVE_BEGIN] = 1, [INSTR_RECORD_MPI_COLLECTIVE_END] = -1,
    [INSTR_RECORD_RMA_COLLECTIVE_BEGIN] = 1, [INSTR_RECORD_RMA_COLLECTIVE_END] = -1,
    [INSTR_RECORD_THREAD_FORK] = 1,          [INSTR_RECORD_THREAD_JOIN] = -1,
    [INSTR_RECORD_THREAD_TEAM_BEGIN] = 1,    [INSTR_RECORD_THREAD_TEAM_END] = -1,
    [INSTR_RECORD_THREAD_BEGIN] = 1,         [INSTR_RECORD_THREAD_END] = -1,
};

/* In a forked child, the adapters' communicators, teams and attributes are those of the parent's
 * journal. So it records no parallel construct and no attribute. */
static bool is_recorded_after_fork(const struct instr_region *region)
{
    return region->paradigm != INSTR_PARADIGM_MPI && region->paradigm != INSTR_PARADIGM_OPENMP &&
           region->paradigm != INSTR_PARADIGM_PTHREAD;
}

INSTR_INLINE struct instr_thread *claim_to_enter(const struct instr_region *region)
{
    if (!region)
        return NULL;
    struct instr_thread *thread = instr_own_thread();
    /* Asked first, so that a lock or two in a child do not start a recording. */
    if (INSTR_UNLIKELY(instr_thread_key(thread) != instr_gate() || instr_process.is_forked) &&
        (instr_process.is_forked || instr_thread_is_inherited(thread)) &&
        !is_recorded_after_fork(region))
        return NULL;
    return instr_thread_claim(INSTR_TO_BEGIN | INSTR_TO_WRITE);
}

INSTR_INLINE instr_token enter(struct instr_thread *thread, struct instr_region *region,
                               uint64_t time, const void *caller,
                               const struct instr_attribute *attributes, size_t count)
{
    struct instr_known_region *known = instr_region_resolve(thread, region);
    if (!known)
        return 0;
    if (known->is_parallel)
        instr_throttle_protect_open(thread);
    const struct instr_callsite *callsite = instr_callsite_of(thread, caller);
    return instr_visit_open(thread, region, known, time, callsite, attributes, count);
}

INSTR_INLINE void add_record(struct instr_thread *thread, uint64_t time,
                             const struct instr_record *record)
{
    instr_write_record(thread, time, record);
    thread->open_scopes += scope_change[record->kind];
}

INSTR_INLINE void write_record(struct instr_thread *thread, uint64_t time,
                               const struct instr_record *record)
{
    if (INSTR_UNLIKELY(instr_process.is_profile || instr_process.is_forked)) {
        if (instr_process.is_profile)
            instr_profile_record(thread, record);
        return;
    }
    if (instr_make_room(thread, time))
        add_record(thread, time, record);
}

/* The keeper reads a note from another processor. It must see the end of the previous call before
 * it sees the note change. */
INSTR_INLINE struct instr_wait_note *open_note(struct instr_thread *thread)
{
    atomic_thread_fence(memory_order_release);
    return &thread->chunk.ring->note;
}

/* The time makes the note valid, so it is stored last. */
INSTR_INLINE void date_note(struct instr_wait_note *note, uint64_t time, size_t count,
                            uint32_t sending_region)
{
    note->count = (uint32_t)count;
    note->sending_region = sending_region;
    atomic_thread_fence(memory_order_release);
    note->enter_time = time;
}

/* The fields of `waits` are read one by one. A load that spans two recent stores waits until they
 * reach the cache, and so for any earlier store to a line that another rank holds. */
INSTR_INLINE void note_waits(struct instr_thread *thread, const volatile struct instr_wait *waits,
                             size_t count)
{
    struct instr_wait_note *note = open_note(thread);
    for (size_t i = 0; i < count; i++) {
        note->waits[i].awaited = waits[i].awaited;
        note->waits[i].comm = waits[i].comm;
        note->waits[i].peer = waits[i].peer;
        note->waits[i].tag = waits[i].tag;
    }
    date_note(note, thread->frames[thread->depth].entered, count, INSTR_NO_ID);
}

/* Claims a thread that writes a plain trace and has room, as the probes' short way does. */
INSTR_INLINE struct instr_thread *claim_quickly(void)
{
    struct instr_thread *thread = instr_this_thread;
    if (INSTR_UNLIKELY(!thread || instr_thread_activity(thread) != INSTR_IDLE))
        return NULL;
    instr_thread_set_activity(thread, INSTR_BUSY);
    if (INSTR_LIKELY(instr_gate() == instr_thread_key(thread) && instr_chunk_has_room(thread) &&
                     !instr_process.is_forked))
        return thread;
    instr_thread_set_activity(thread, INSTR_IDLE);
    return NULL;
}

static __attribute__((noinline)) instr_token enter_generally(struct instr_region *region,
                                                             uint64_t time, const void *caller,
                                                             const struct instr_record *record,
                                                             const struct instr_wait *wait)
{
    struct instr_thread *thread = claim_to_enter(region);
    if (!thread)
        return 0;
    instr_token token = enter(thread, region, time, caller, NULL, 0);
    if (token && record)
        write_record(thread, time, record);
    if (token && wait && thread->chunk.ring)
        note_waits(thread, wait, 1);
    instr_thread_release(thread);
    return token;
}

static __attribute__((noinline)) instr_token
add_record_and_release(struct instr_thread *thread, const struct instr_record *record)
{
    size_t depth = thread->depth_before = thread->depth;
    thread->open_scopes += scope_change[record->kind];
    instr_accept_event(thread, instr_encode_record(thread->next, INSTR_SAME_TIME, record), depth);
    instr_thread_set_activity(thread, INSTR_IDLE);
    return depth;
}

instr_token instr_enter_and_await(struct instr_region *region, uint64_t time, const void *caller,
                                  const struct instr_record *record, const struct instr_wait *wait)
{
    struct instr_thread *thread = region ? claim_quickly() : NULL;
    if (INSTR_UNLIKELY(!thread))
        return enter_generally(region, time, caller, record, wait);
    const uint64_t *site = caller ? instr_place_find(thread, (uintptr_t)caller) : NULL;
    if (INSTR_UNLIKELY(instr_region_stamp(region) != instr_thread_key(thread) ||
                       thread->depth == thread->deepest || (caller && !site) ||
                       !instr_region_known(region)->is_parallel)) {
        instr_thread_set_activity(thread, INSTR_IDLE);
        return enter_generally(region, time, caller, record, wait);
    }

    const struct instr_callsite *callsite = site ? (const void *)(uintptr_t)*site : NULL;
    struct instr_known_region *known = instr_region_known(region);
    size_t depth = thread->depth + 1;
    instr_throttle_protect_open(thread);
    time = instr_advance_time(thread, time);
    instr_prepare_frame(thread, region, known, time, callsite, true);
    instr_write_visit(thread, time, INSTR_RECORD_ENTER, known, callsite);
    if (wait)
        note_waits(thread, wait, 1);
    if (record)
        return add_record_and_release(thread, record);
    instr_thread_set_activity(thread, INSTR_IDLE);
    return depth;
}

instr_token instr_enter_and_write(struct instr_region *region, uint64_t time, const void *caller,
                                  const struct instr_record *record)
{
    return instr_enter_and_await(region, time, caller, record, NULL);
}

instr_token instr_enter(struct instr_region *region, uint64_t time, const void *caller)
{
    return instr_enter_and_write(region, time, caller, NULL);
}

static size_t usable_attributes(size_t count)
{
    if (instr_process.is_forked)
        return 0;
    return count < INSTR_MAX_ATTRIBUTES ? count : INSTR_MAX_ATTRIBUTES - 1;
}

instr_token instr_enter_with(struct instr_region *region, uint64_t time, const void *caller,
                             const struct instr_attribute *attributes, size_t count)
{
    struct instr_thread *thread = claim_to_enter(region);
    if (!thread)
        return 0;
    instr_token token = enter(thread, region, time, caller, attributes, usable_attributes(count));
    instr_thread_release(thread);
    return token;
}

static __attribute__((noinline)) void write_generally(uint64_t time,
                                                      const struct instr_record *record)
{
    if (instr_thread_is_inherited(instr_own_thread()))
        return;
    struct instr_thread *thread = instr_thread_claim(INSTR_TO_BEGIN | INSTR_TO_WRITE);
    if (!thread)
        return;
    write_record(thread, time, record);
    instr_thread_release(thread);
}

void instr_write(uint64_t time, const struct instr_record *record)
{
    struct instr_thread *thread = claim_quickly();
    if (INSTR_UNLIKELY(!thread)) {
        write_generally(time, record);
        return;
    }
    add_record(thread, time, record);
    instr_thread_set_activity(thread, INSTR_IDLE);
}

void instr_write_with_origin(uint64_t time, const struct instr_record *record, uint64_t origin)
{
    struct instr_thread *thread = claim_quickly();
    if (INSTR_UNLIKELY(!thread) && !instr_thread_is_inherited(instr_own_thread()))
        thread = instr_thread_claim(INSTR_TO_BEGIN | INSTR_TO_WRITE);
    if (!thread)
        return;
    if (!instr_process.is_profile && !instr_process.is_forked && instr_make_room(thread, time)) {
        struct instr_attribute attribute = {INSTR_ATTRIBUTE_ORIGIN, INSTR_TYPE_UINT64, origin};
        time = time <= thread->last_time && thread->events ? INSTR_SAME_TIME
                                                           : instr_advance_time(thread, time);
        thread->depth_before = thread->depth;
        instr_accept_event(
            thread, instr_encode_attributed(thread->next, time, record, &attribute, origin != 0),
            thread->depth);
        thread->open_scopes += scope_change[record->kind];
    }
    instr_thread_release(thread);
}

static __attribute__((noinline)) void leave_generally(instr_token token, uint64_t time,
                                                      const struct instr_record *record)
{
    struct instr_thread *thread = token ? instr_thread_claim(INSTR_TO_WRITE) : NULL;
    if (!thread)
        return;
    if (instr_visit_expose(thread, token, time)) {
        if (record)
            write_record(thread, time, record);
        instr_visit_close(thread, time, NULL, 0);
    }
    instr_thread_release(thread);
}

/* The Leave shares the record's time, and is one store. */
static __attribute__((noinline)) void write_last_and_release(struct instr_thread *thread,
                                                             uint64_t time,
                                                             const struct instr_record *record)
{
    thread->depth_before = thread->depth;
    thread->open_scopes += scope_change[record->kind];
    uint8_t *end = instr_encode_record(thread->next, time, record);
    const struct instr_known_region *known = thread->frames[thread->depth].known;
    atomic_signal_fence(memory_order_release);
    memcpy(end, &known->leave_bytes, sizeof known->leave_bytes);
    thread->events++;
    instr_accept_event(thread, end + known->event_size - INSTR_TIME_SIZE, thread->depth - 1);
    instr_thread_set_activity(thread, INSTR_IDLE);
}

void instr_write_and_leave(instr_token token, uint64_t time, const struct instr_record *record)
{
    struct instr_thread *thread = claim_quickly();
    if (INSTR_UNLIKELY(!thread || token != thread->depth || token == INSTR_ROOT_DEPTH)) {
        if (thread)
            instr_thread_set_activity(thread, INSTR_IDLE);
        leave_generally(token, time, record);
    } else if (record) {
        write_last_and_release(thread, instr_advance_time(thread, time), record);
    } else {
        instr_write_visit(thread, instr_advance_time(thread, time), INSTR_RECORD_LEAVE,
                          thread->frames[token].known, NULL);
        instr_thread_set_activity(thread, INSTR_IDLE);
    }
}

void instr_leave(instr_token token, uint64_t time)
{
    instr_write_and_leave(token, time, NULL);
}

void instr_leave_with(instr_token token, uint64_t time, const struct instr_attribute *attributes,
                      size_t count)
{
    struct instr_thread *thread = token ? instr_thread_claim(INSTR_TO_WRITE) : NULL;
    if (!thread)
        return;
    if (instr_visit_expose(thread, token, time))
        instr_visit_close(thread, time, attributes, usable_attributes(count));
    instr_thread_release(thread);
}

void instr_await_each(const struct instr_wait *waits, size_t count)
{
    struct instr_thread *thread = instr_thread_claim(INSTR_TO_LOOK);
    if (!thread)
        return;
    if (thread->chunk.ring)
        note_waits(thread, waits, count);
    instr_thread_release(thread);
}

void instr_await(uint32_t awaited, uint32_t comm, uint32_t peer, uint32_t tag)
{
    instr_await_each(&(struct instr_wait){awaited, comm, peer, {tag}}, 1);
}

/* Emptying the ring after the send would move the send's time past that of its receive. */
INSTR_INLINE bool can_record_later(const struct instr_thread *thread)
{
    enum { SEND_WITH_CALLERS = 4096 }; /* bytes */
    return (uintptr_t)thread->next + SEND_WITH_CALLERS < (uintptr_t)thread->limit;
}

/* As in note_waits, the fields are read one by one. */
INSTR_INLINE void note_send(struct instr_thread *thread, uint32_t region, uint64_t time,
                            const volatile struct instr_record *send)
{
    struct instr_wait_note *note = open_note(thread);
    note->waits[0].awaited = INSTR_AWAITED_RECEIVER;
    note->waits[0].comm = send->comm;
    note->waits[0].peer = send->peer;
    note->waits[0].tag = send->tag;
    note->bytes_sent = send->bytes;
    date_note(note, time, 1, region);
}

static __attribute__((noinline)) bool announce_generally(struct instr_region *region, uint64_t time,
                                                         const struct instr_record *send)
{
    struct instr_thread *thread = instr_thread_claim(INSTR_TO_LOOK);
    if (!thread)
        return false;
    bool has_note = thread->chunk.ring && !instr_process.is_forked;
    bool is_late = !has_note || can_record_later(thread);
    const struct instr_known_region *known =
        has_note && is_late ? instr_region_resolve(thread, region) : NULL;
    if (known)
        note_send(thread, known->id, time, send);
    instr_thread_release(thread);
    return is_late;
}

bool instr_announce_send(struct instr_region *region, uint64_t time,
                         const struct instr_record *send)
{
    struct instr_thread *thread =
        instr_region_stamp(region) == instr_gate() ? claim_quickly() : NULL;
    if (INSTR_UNLIKELY(!thread))
        return announce_generally(region, time, send);
    bool is_late = can_record_later(thread);
    if (INSTR_LIKELY(is_late))
        note_send(thread, instr_region_known(region)->id, time, send);
    instr_thread_set_activity(thread, INSTR_IDLE);
    return is_late;
}
