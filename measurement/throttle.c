#include "measurement/throttle.h"

#include "measurement/clock.h"
#include "measurement/settings.h"
#include "measurement/shelter.h"

enum { TALLY_PERIOD_NS = 500000 };

static double ticks_per_nanosecond;

void instr_throttle_prepare(void)
{
    ticks_per_nanosecond = instr_ticks_per_second() / 1e9;
    instr_process.tally_period = (uint64_t)(TALLY_PERIOD_NS * ticks_per_nanosecond);
}

bool instr_tallies_grow(struct instr_thread *thread, uint32_t id)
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
        instr_info("throttled %s after %llu calls of %.0f ns on average", frame->descriptor->name,
                   (unsigned long long)calls, (double)ticks / (double)calls / ticks_per_nanosecond);
}

void instr_throttle_judge(const struct instr_frame *frame, struct instr_tally *tally)
{
    struct instr_known_region *known = frame->known;
    struct instr_tally added = *tally;
    *tally = (struct instr_tally){0};
    if (atomic_load(&known->is_protected) || !instr_settings()->throttles)
        return;

    uint64_t ticks = atomic_fetch_add(&known->ticks, added.ticks) + added.ticks;
    uint64_t calls = atomic_fetch_add(&known->calls, added.calls) + added.calls;
    /* In whole numbers: floating-point arithmetic could raise the program's exception flags. */
    uint64_t short_ticks = instr_process.tally_period / (TALLY_PERIOD_NS / INSTR_THROTTLE_MEAN_NS);
    if (calls >= INSTR_THROTTLE_CALLS && ticks / calls < short_ticks)
        throttle(frame, calls, ticks);
    /* Another descriptor of this region may have been the one that was judged. */
    if (atomic_load(&known->is_throttled))
        instr_region_switch_off(frame->descriptor);
}
