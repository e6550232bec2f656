#include "measurement/record/script.h"

#include "measurement/api/define.h"
#include "measurement/record/callers.h"
#include "measurement/record/fold.h"
#include "measurement/record/tree.h"
#include "trace/format/script.h"

instr_script_reader *instr_script_read;

static bool has_turn(const struct instr_thread *thread)
{
    size_t depth = instr_true_depth(thread);
    return depth == INSTR_ROOT_DEPTH || thread->frames[depth].known->is_user_named;
}

bool instr_script_has_turn(void)
{
    struct instr_thread *thread = instr_own_thread();
    if (!instr_thread_is_ours(thread))
        return thread != &instr_sheltered_thread;
    return instr_thread_activity(thread) == INSTR_IDLE && has_turn(thread);
}

/* A sample stands for more time than has passed since the previous event, if events are frequent.
 * The analyzer sees to that in a trace. */
static void take_from_outside(struct instr_thread *thread, instr_token first, uint64_t ticks)
{
    struct instr_profile_node *outside =
        instr_tree_node(&thread->tree, thread->frames[first - 1].node);
    ticks = ticks < outside->ticks ? ticks : outside->ticks;
    outside->ticks -= ticks;
    instr_tree_node(&thread->tree, thread->frames[thread->depth].node)->ticks += ticks;
}

/* Writes a visit that lasts up to `end`, from `begin` or the previous event. */
static void write_span(struct instr_thread *thread, const struct instr_stay *stay,
                       enum instr_span_kind kind, uint64_t begin, uint64_t end)
{
#define REGION(name) INSTR_REGION_INIT(name, INSTR_ROLE_CODE, INSTR_PARADIGM_NONE, 0, NULL, 0, 0)
    static struct instr_region regions[] = {
        [INSTR_SPAN_SAMPLE] = REGION(INSTR_SCRIPT_SAMPLES),
        [INSTR_SPAN_BLOCKED] = REGION("(blocked)"),
        [INSTR_SPAN_STOPPED] = REGION("(not running)"),
    };
    begin = begin > thread->last_time ? begin : thread->last_time;
    struct instr_known_region *known =
        stay->ticks[kind] && end > begin ? instr_region_resolve(thread, &regions[kind]) : NULL;
    if (!known)
        return;
    const struct instr_callers *callers = kind == INSTR_SPAN_STOPPED ? NULL : stay->callers;
    uint64_t count = kind == INSTR_SPAN_SAMPLE ? stay->samples : 1;
    instr_token outermost = instr_callers_open(thread, callers, begin, count);
    /* The time of samples is the innermost function's own. */
    if (kind == INSTR_SPAN_SAMPLE && instr_process.is_profile) {
        if (outermost && stay->ticks[kind] > end - begin)
            take_from_outside(thread, outermost, stay->ticks[kind] - (end - begin));
        begin = end;
    }
    struct instr_attribute visits = {INSTR_ATTRIBUTE_POLL_COUNT, INSTR_TYPE_UINT64, count};
    const struct instr_callsite *site = instr_callsite_of(thread, instr_call_site(callers, NULL));
    if (instr_visit_open(thread, &regions[kind], known, begin, site, &visits, count > 1))
        instr_visit_close(thread, end, NULL, 0);
    instr_callers_keep(thread, outermost);
}

/* Keeps the part before `time`. Returns whether there is one. */
static bool cut(struct instr_stay *stay, uint64_t time)
{
    enum { PARTS = 4096 };
    if (stay->end <= time || stay->first_end >= time)
        return stay->end <= time;
    uint64_t kept = (time - stay->first_end) * PARTS / (stay->end - stay->first_end);
    for (size_t kind = 0; kind <= INSTR_SPAN_STOPPED; kind++)
        stay->ticks[kind] = stay->ticks[kind] / PARTS * kept;
    stay->samples = (stay->samples * kept + PARTS - 1) / PARTS;
    stay->end = time;
    return true;
}

void instr_script_write(struct instr_thread *thread, uint64_t time)
{
    struct instr_stay *stay = thread->spans->items, *end = stay + thread->spans->count;
    thread->spans->count = 0;
    for (; stay < end && cut(stay, time); stay++) {
        uint64_t stopped = stay->end - stay->ticks[INSTR_SPAN_STOPPED];
        uint64_t blocked = stopped - stay->ticks[INSTR_SPAN_BLOCKED];
        write_span(thread, stay, INSTR_SPAN_SAMPLE, 0, blocked);
        write_span(thread, stay, INSTR_SPAN_BLOCKED, blocked, stopped);
        write_span(thread, stay, INSTR_SPAN_STOPPED, stopped, stay->end);
    }
}

static void add_span(struct instr_thread *thread, const struct instr_script_span *span)
{
    struct instr_spans *spans = thread->spans;
    struct instr_stay *stay = spans->count ? &spans->items[spans->count - 1] : NULL;
    uint64_t latest = stay ? stay->end : thread->last_time;
    if (span->end <= latest)
        return;
    if (!stay || (stay->callers != span->callers && span->kind != INSTR_SPAN_STOPPED)) {
        if (spans->count == sizeof spans->items / sizeof *spans->items)
            instr_fold_settle(thread, UINT64_MAX);
        stay = &spans->items[spans->count];
        *stay = (struct instr_stay){span->callers, span->end, span->end, 0, {0}};
        atomic_signal_fence(memory_order_release);
        spans->count++;
    }
    bool is_sample = span->kind == INSTR_SPAN_SAMPLE;
    stay->end = span->end;
    stay->samples += is_sample;
    stay->ticks[span->kind] +=
        span->end - (is_sample || span->begin > latest ? span->begin : latest);
}

void instr_script_record(const struct instr_script_span *span)
{
    struct instr_thread *thread =
        instr_script_has_turn() ? instr_thread_claim(INSTR_TO_LOOK) : NULL;
    if (!thread)
        return;
    if (!thread->spans)
        thread->spans = instr_allocate(sizeof *thread->spans);
    if (thread->spans) {
        add_span(thread, span);
        instr_fold_defer(thread);
    }
    instr_thread_release(thread);
}
