#include "measurement/record/throttle.h"

#include "measurement/api/clock.h"
#include "measurement/process/settings.h"
#include "measurement/process/shelter.h"

enum {
    FREQUENT_CALLS = 2048,
    SHORT_MEAN_NS = 5000,
    /* A thread hands in its tally after this many calls, or this many short ones' time. */
    TALLY_CALLS = 256,
};

static uint64_t short_mean_ticks;

void instr_throttle_prepare(void)
{
    short_mean_ticks = instr_ticks_per_second() * SHORT_MEAN_NS / 1000000000;
}

static bool grow_tallies(struct instr_thread *thread, uint32_t id)
{
    INSTR_SHELTERED(shelter);
    size_t count = thread->tally_count ? thread->tally_count : INSTR_PAGE / sizeof *thread->tallies;
    while (count <= id)
        count *= 2;
    struct instr_tally *tallies = instr_pages_grow(
        thread->tallies, thread->tally_count * sizeof *tallies, count * sizeof *tallies);
    if (!tallies)
        return false;
    thread->tallies = tallies;
    thread->tally_count = (uint32_t)count;
    return true;
}

static void throttle(const struct instr_frame *frame, uint64_t calls, uint64_t ticks)
{
    INSTR_SHELTERED(shelter);
    if (atomic_exchange(&frame->known->is_throttled, true))
        return;
    instr_process_journal(
        &(struct instr_definition){.kind = INSTR_DEF_THROTTLED, .throttled = {frame->known->id}});
    if (instr_settings()->informs && instr_process.rank == 0)
        instr_info("throttled %s after %llu calls of %llu ns on average", frame->descriptor->name,
                   (unsigned long long)calls,
                   (unsigned long long)(ticks / calls * SHORT_MEAN_NS / short_mean_ticks));
}

static void judge(const struct instr_frame *frame, struct instr_tally added)
{
    struct instr_known_region *known = frame->known;
    uint64_t ticks = atomic_fetch_add(&known->ticks, added.ticks) + added.ticks;
    uint64_t calls = atomic_fetch_add(&known->calls, added.calls) + added.calls;
    if (calls >= FREQUENT_CALLS && ticks / calls < short_mean_ticks)
        throttle(frame, calls, ticks);
    /* Another descriptor of this region may have been the one that was judged. */
    if (atomic_load(&known->is_throttled))
        instr_region_switch_off(frame->descriptor);
}

void instr_throttle_add(struct instr_thread *thread, const struct instr_frame *frame,
                        uint64_t ticks)
{
    uint32_t id = frame->known->id;
    if (id >= thread->tally_count && !grow_tallies(thread, id))
        return;
    struct instr_tally *tally = &thread->tallies[id];
    tally->ticks += ticks;
    if (++tally->calls < TALLY_CALLS && tally->ticks < TALLY_CALLS * short_mean_ticks)
        return;
    judge(frame, *tally);
    *tally = (struct instr_tally){0};
}
