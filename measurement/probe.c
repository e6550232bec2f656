/* The probes: the product's inner loop. Read the disassembly after a change. */
#include "instr/probe.h"

#include "measurement/event.h"
#include "measurement/job.h"
#include "measurement/throttle.h"
#include "measurement/visit.h"

/* The mark of code that runs in a signal handler, above an interrupted event. */
#define INTERRUPTING_MARK UINTPTR_MAX

static __attribute__((noinline)) instr_token enter_generally(struct instr_region *region)
{
    if (instr_gate() & INSTR_GATE_SILENCED)
        return 0;
    struct instr_thread *thread =
        instr_thread_claim(INSTR_TO_BEGIN | INSTR_TO_WRITE | INSTR_TO_PROBE);
    if (!thread) {
        if (instr_gate() & INSTR_GATE_CLOSED)
            instr_region_switch_off(region);
        return 0;
    }

    instr_token token = 0;
    struct instr_known_region *known = instr_region_resolve(thread, region);
    /* The visit starts only after a change of chunk. */
    if (known && (instr_process.is_profile || instr_chunk_has_room(thread) ||
                  instr_chunk_renew(thread, instr_now()))) {
        struct instr_frame frame = {.known = known, .descriptor = region, .entered = instr_now()};
        token = instr_visit_open(thread, frame, NULL, 0);
    }
    instr_thread_release(thread);
    return token;
}

instr_token instr_probe_enter(struct instr_region *region)
{
    struct instr_thread *thread = instr_this_thread;
    if (INSTR_UNLIKELY(instr_thread_activity(thread) != INSTR_IDLE))
        return enter_generally(region);
    instr_thread_set_activity(thread, INSTR_BUSY);
    uint64_t gate = instr_gate();
    if (INSTR_UNLIKELY(gate != instr_thread_key(thread) || gate != instr_region_stamp(region) ||
                       !instr_chunk_has_room(thread) || thread->depth == thread->deepest)) {
        instr_thread_set_activity(thread, INSTR_IDLE);
        return enter_generally(region);
    }

    struct instr_known_region *known = instr_region_known(region);
    size_t depth = thread->depth + 1;
    uint64_t time = instr_advance_time(thread, instr_clock_read_counter());
    thread->frames[depth] = (struct instr_frame){known, region, time, 0, 0, false};
    instr_write_visit(thread, INSTR_RECORD_ENTER, known->packed, depth);
    instr_thread_set_activity(thread, INSTR_IDLE);
    return depth;
}

/* A forked child that only returns from its parent's functions has no need to record. */
static void forget_inherited(size_t depth)
{
    struct instr_thread *thread = instr_this_thread;
    if (instr_thread_is_inherited(thread) && depth < thread->depth)
        thread->depth = depth;
}

static __attribute__((noinline)) void judge_and_release(struct instr_thread *thread,
                                                        struct instr_tally *tally)
{
    instr_throttle_judge(&thread->frames[thread->depth + 1], tally);
    instr_thread_release(thread);
}

static __attribute__((noinline)) void exit_generally(instr_token token)
{
    if (token <= INSTR_ROOT_DEPTH)
        return;
    struct instr_thread *thread = instr_thread_claim(INSTR_TO_WRITE | INSTR_TO_PROBE);
    if (!thread) {
        forget_inherited(token - 1);
        return;
    }

    uint64_t time = instr_now();
    struct instr_tally *due = NULL;
    if (instr_visit_expose(thread, token, time) && instr_visit_close(thread, time, NULL, 0)) {
        const struct instr_frame *frame = &thread->frames[token];
        uint32_t id = frame->known->id;
        if (id < thread->tally_count || instr_tallies_grow(thread, id))
            due = instr_throttle_count(thread, id, thread->last_time - frame->entered);
    }
    if (due)
        judge_and_release(thread, due);
    else
        instr_thread_release(thread);
}

void instr_probe_exit(instr_token token)
{
    struct instr_thread *thread = instr_this_thread;
    if (INSTR_UNLIKELY(instr_thread_activity(thread) != INSTR_IDLE)) {
        exit_generally(token);
        return;
    }
    instr_thread_set_activity(thread, INSTR_BUSY);
    if (INSTR_UNLIKELY(instr_gate() != instr_thread_key(thread) || token != thread->depth ||
                       token == INSTR_ROOT_DEPTH || !instr_chunk_has_room(thread) ||
                       thread->frames[token].known->id >= thread->tally_count)) {
        instr_thread_set_activity(thread, INSTR_IDLE);
        exit_generally(token);
        return;
    }

    const struct instr_frame *frame = &thread->frames[token];
    const struct instr_known_region *known = frame->known;
    uint64_t time = instr_advance_time(thread, instr_clock_read_counter());
    struct instr_tally *due = instr_throttle_count(thread, known->id, time - frame->entered);
    instr_write_visit(thread, INSTR_RECORD_LEAVE, known->packed, token - 1);
    if (INSTR_UNLIKELY(due))
        judge_and_release(thread, due);
    else
        instr_thread_set_activity(thread, INSTR_IDLE);
}

instr_token instr_probe_mark(void)
{
    struct instr_thread *thread = instr_thread_claim(INSTR_TO_PROBE);
    if (thread) {
        instr_token depth = thread->depth;
        instr_thread_release(thread);
        return depth;
    }
    if (instr_thread_is_inherited(instr_this_thread))
        return instr_this_thread->depth;
    return instr_inside_measurement() ? INTERRUPTING_MARK : INSTR_ROOT_DEPTH;
}

void instr_probe_unwind(instr_token mark)
{
    if (mark == INTERRUPTING_MARK || mark == 0)
        return;
    /* The thread was at rest when the mark was taken, so a signal handler has jumped here. */
    struct instr_thread *thread = instr_this_thread;
    if (instr_thread_is_ours(thread) && instr_thread_activity(thread) != INSTR_IDLE &&
        !(instr_gate() & (INSTR_GATE_HELD | INSTR_GATE_ENDED)))
        instr_thread_repair(thread);

    thread = instr_thread_claim(INSTR_TO_WRITE | INSTR_TO_PROBE);
    if (!thread) {
        forget_inherited(mark);
        return;
    }
    if (mark < thread->depth)
        instr_stack_close(thread, mark, instr_now());
    instr_thread_release(thread);
}

void instr_probes_switch(bool on)
{
    if (!instr_process_begin())
        return;
    if (on) {
        atomic_fetch_and(&instr_process.gate, ~(uint64_t)INSTR_GATE_SILENCED);
    } else {
        atomic_fetch_or(&instr_process.gate, INSTR_GATE_SILENCED);
        instr_note("The program switched function probes off for a time; that time is with the "
                   "regions that were open then.");
    }
}
