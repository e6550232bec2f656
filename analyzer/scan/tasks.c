/* OpenMP tasks. A task's regions hang directly under its parallel region, wherever it happened to
 * run. So the tree does not depend on the scheduler, and recursive tasks do not deepen it. */
#include "analyzer/scan/scanner.h"

enum { MAX_PARKED_TASKS = 4096 };

/* Calls for millions of tiny tasks would fill the memory, so they are kept this far apart. */
static instr_ticks resolution(const struct scanner *scanner)
{
    return scanner->analysis->trace->ticks_per_second / 10000;
}

static uint32_t task_floor(const struct scanner *scanner)
{
    return scanner->memberships.count ? instr_vec_last(&scanner->memberships).task_floor : 0;
}

/* Outside any team, tasks hang under the function that the outermost one interrupted. */
static uint32_t task_anchor(const struct scanner *scanner)
{
    if (scanner->memberships.count && instr_vec_last(&scanner->memberships).path != NONE)
        return instr_vec_last(&scanner->memberships).path;
    if (scanner->tasks.count > 0 && scanner->tasks.items[0].depth < scanner->stack.count)
        return scanner->stack.items[scanner->tasks.items[0].depth].anchor;

    const struct path *paths = scanner->location->paths.items;
    uint32_t path = scanner_top(scanner)->anchor;
    while (path > PATH_ROOT && region_of(scanner->analysis->trace, paths[path].region)->paradigm ==
                                   INSTR_PARADIGM_OPENMP)
        path = paths[path].parent;
    return path;
}

static void park_top_task(struct scanner *scanner, instr_ticks time)
{
    struct task task = scanner->tasks.items[--scanner->tasks.count];
    if (scanner->stack.count > task.depth + 1 && scanner->parked.count < MAX_PARKED_TASKS) {
        scanner_charge(scanner, time);
        if (scanner->open_call_depth > task.depth)
            scanner_close_call(scanner, time);
        struct parked_task *parked = instr_vec_add(&scanner->parked);
        parked->id = task.id;
        for (size_t i = task.depth + 1; i < scanner->stack.count; i++)
            instr_vec_push(&parked->frames, scanner->stack.items[i]);
        scanner->stack.count = task.depth + 1;
    }
    scanner_unwind(scanner, task.depth);
}

static void unpark(struct scanner *scanner, uint64_t id, instr_ticks time)
{
    instr_vec_each (parked, &scanner->parked) {
        if (parked->id != id)
            continue;
        scanner_charge(scanner, time);
        instr_vec_each (frame, &parked->frames)
            instr_vec_push(&scanner->stack, *frame);
        instr_vec_free(&parked->frames);
        *parked = scanner->parked.items[--scanner->parked.count];
        return;
    }
}

static void switch_task(struct scanner *scanner, uint64_t id, bool is_implicit, instr_ticks time)
{
    size_t floor = task_floor(scanner), keep = scanner->tasks.count;
    while (keep > floor && (is_implicit || scanner->tasks.items[keep - 1].id != id))
        keep--;
    if (is_implicit || keep > floor) {
        while (scanner->tasks.count > keep)
            park_top_task(scanner, time);
        return;
    }
    /* Until the task enters its region, the time stays with the scheduling point. */
    struct frame base = {NONE, scanner_top(scanner)->path, task_anchor(scanner)};
    instr_vec_push(&scanner->tasks, (struct task){id, scanner->stack.count});
    instr_vec_push(&scanner->stack, base);
    unpark(scanner, id, time);
}

static void add_mark(struct scanner *scanner, instr_ticks time)
{
    const struct call *calls = scanner->location->calls.items;
    if (scanner->task_marks.count == 0 ||
        time - calls[instr_vec_last(&scanner->task_marks)].enter >= resolution(scanner))
        instr_vec_push(&scanner->task_marks, scanner_instant(scanner, time).call);
}

void scan_task_idling(struct scanner *scanner, instr_ticks time)
{
    uint32_t region = scanner_top(scanner)->region;
    if (time - scanner->now < resolution(scanner) || region == NONE ||
        scanner->memberships.count == 0 || !instr_vec_last(&scanner->memberships).has_company)
        return;
    enum region_kind kind = scanner->analysis->traits[region].kind;
    if (kind == REGION_OMP_BARRIER || kind == REGION_OMP_TASKWAIT)
        instr_vec_push(&scanner->scan->task_idlings, scanner_span(scanner, time));
}

/* Call 0 if there is none. */
static struct point last_mark(const struct scanner *scanner, instr_ticks time)
{
    size_t low = 0, high = scanner->task_marks.count;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (scanner->location->calls.items[scanner->task_marks.items[middle]].enter <= time)
            low = middle + 1;
        else
            high = middle;
    }
    return (struct point){scanner->index, low > 0 ? scanner->task_marks.items[low - 1] : 0};
}

/* The trace has no dependences between tasks. But an idle thread goes on as soon as it can, so it
 * was waiting for the last task that another thread created or ended. */
void scan_tasks_finish(struct process_scan *scan)
{
    instr_vec_each (idling, &scan->task_idlings) {
        const struct call *call = call_at(scan->analysis, *idling);
        struct handoff handoff = {*idling, {NONE, 0}, LINK_TASK};
        instr_ticks latest = call->enter;
        for (uint32_t i = 0; i < scan->location_count; i++) {
            struct point mark = last_mark(&scan->scanners[i], call->leave);
            if (mark.call > 0 && mark.location != idling->location &&
                call_at(scan->analysis, mark)->enter > latest) {
                handoff.from = mark;
                latest = call_at(scan->analysis, mark)->enter;
            }
        }
        if (handoff.from.location != NONE)
            instr_vec_push(&scan->process->handoffs, handoff);
    }
}

bool scan_task_record(struct scanner *scanner, const struct instr_event *event)
{
    const struct instr_record *record = &event->record;
    switch (record->kind) {
    case INSTR_RECORD_THREAD_TASK_CREATE:
        add_mark(scanner, event->time);
        return true;
    case INSTR_RECORD_THREAD_TASK_SWITCH:
        if (record->generation != 0)
            scan_task_idling(scanner, event->time);
        switch_task(scanner, (uint64_t)record->creator << 32 | record->generation,
                    record->generation == 0, event->time);
        return true;
    case INSTR_RECORD_THREAD_TASK_COMPLETE:
        add_mark(scanner, event->time);
        if (scanner->tasks.count > task_floor(scanner) &&
            (uint32_t)instr_vec_last(&scanner->tasks).id == record->generation)
            scanner_unwind(scanner, scanner->tasks.items[--scanner->tasks.count].depth);
        return true;
    default:
        return false;
    }
}
