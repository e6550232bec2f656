/* The probes: the product's inner loop. Read the disassembly after a change. */
#include "instr/probe.h"

#include "measurement/api/event.h"
#include "measurement/api/job.h"
#include "measurement/record/callers.h"
#include "measurement/record/fold.h"
#include "measurement/record/throttle.h"
#include "measurement/record/visit.h"

/* The mark of code that runs in a signal handler, above an interrupted event. */
#define INTERRUPTING_MARK UINTPTR_MAX

static __attribute__((noinline)) instr_token enter_generally(struct instr_region *region)
{
    if (instr_gate() & INSTR_GATE_SILENCED)
        return 0;
    instr_token folded = instr_fold_takes_probes() ? instr_fold_enter(region) : 0;
    if (folded)
        return folded;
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
                  instr_chunk_renew(thread, instr_now())))
        token = instr_visit_open(thread, region, known, instr_now(), NULL, NULL, 0);
    instr_thread_release(thread);
    return token;
}

instr_token instr_probe_enter(struct instr_region *region)
{
    struct instr_thread *thread = instr_this_thread;
    if (INSTR_UNLIKELY(!thread || instr_thread_activity(thread) != INSTR_IDLE))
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
    instr_prepare_frame(thread, region, known, time, NULL, false);
    instr_write_visit(thread, time, INSTR_RECORD_ENTER, known, NULL);
    instr_thread_set_activity(thread, INSTR_IDLE);
    return depth;
}

/* A forked child that only returns from its parent's functions has no need to record. */
static void forget_inherited(size_t depth)
{
    struct instr_thread *thread = instr_own_thread();
    if (instr_thread_is_inherited(thread) && depth < thread->depth)
        thread->depth = depth;
}

/* Follows the Leave of a region that could be throttled. */
static __attribute__((noinline)) void tally_and_release(struct instr_thread *thread)
{
    instr_throttle_count(thread, &thread->frames[thread->depth + 1]);
    instr_thread_release(thread);
}

INSTR_INLINE bool is_protected(const struct instr_known_region *known)
{
    return atomic_load_explicit(&known->is_protected, memory_order_relaxed);
}

static __attribute__((noinline)) void exit_generally(instr_token token)
{
    if (token <= INSTR_ROOT_DEPTH || (instr_fold_takes_probes() && instr_fold_exit(token)))
        return;
    struct instr_thread *thread = instr_thread_claim(INSTR_TO_WRITE | INSTR_TO_PROBE);
    if (!thread) {
        forget_inherited(token - 1);
        return;
    }

    uint64_t time = instr_now();
    if (instr_visit_expose(thread, token, time) && instr_visit_close(thread, time, NULL, 0) &&
        !is_protected(thread->frames[token].known))
        tally_and_release(thread);
    else
        instr_thread_release(thread);
}

void instr_probe_exit(instr_token token)
{
    struct instr_thread *thread = instr_this_thread;
    if (INSTR_UNLIKELY(!thread || instr_thread_activity(thread) != INSTR_IDLE)) {
        exit_generally(token);
        return;
    }
    instr_thread_set_activity(thread, INSTR_BUSY);
    if (INSTR_UNLIKELY(instr_gate() != instr_thread_key(thread) || token != thread->depth ||
                       token == INSTR_ROOT_DEPTH || !instr_chunk_has_room(thread))) {
        instr_thread_set_activity(thread, INSTR_IDLE);
        exit_generally(token);
        return;
    }

    const struct instr_known_region *known = thread->frames[token].known;
    uint64_t time = instr_advance_time(thread, instr_clock_read_counter());
    instr_write_visit(thread, time, INSTR_RECORD_LEAVE, known, NULL);
    if (INSTR_LIKELY(is_protected(known)))
        instr_thread_set_activity(thread, INSTR_IDLE);
    else
        tally_and_release(thread);
}

instr_token instr_probe_mark(void)
{
    struct instr_thread *thread = instr_thread_claim(INSTR_TO_PROBE);
    if (thread) {
        instr_token depth = instr_true_depth(thread);
        instr_thread_release(thread);
        return depth;
    }
    if (instr_thread_is_inherited(instr_own_thread()))
        return instr_this_thread->depth;
    return instr_inside_measurement() ? INTERRUPTING_MARK : INSTR_ROOT_DEPTH;
}

void instr_probe_unwind(instr_token mark)
{
    if (mark == INTERRUPTING_MARK || mark == 0)
        return;
    /* The thread was at rest when the mark was taken, so a signal handler has jumped here. */
    instr_thread_repair(instr_own_thread());

    struct instr_thread *thread = instr_thread_claim(INSTR_TO_WRITE | INSTR_TO_PROBE);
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
