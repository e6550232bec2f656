/* OpenMP tasks. A task's regions hang directly under its parallel region, wherever it happened to
 * run. So the tree does not depend on the scheduler, and recursive tasks do not deepen it. */
#include "analyzer/scan/scanner.h"

/* Calls for millions of tiny tasks would fill the memory, so they are kept this far apart. */
static instr_ticks resolution(const struct scanner *scanner)
{
    return scanner->analysis->trace->ticks_per_second / 10000;
}

/* Outside any team, tasks hang under the function that the outermost one interrupted. */
static uint32_t task_anchor(const struct scanner *scanner)
{
    if (scanner->memberships.count && instr_vec_last(&scanner->memberships).path != NONE)
        return instr_vec_last(&scanner->memberships).path;
    instr_vec_each (task, &scanner->stack.tasks)
        if (task->id && task->depth < scanner->stack.count)
            return scanner->stack.items[task->depth].anchor;

    const struct path *paths = scanner->location->paths.items;
    uint32_t path = scanner_top(scanner)->anchor;
    while (path > PATH_ROOT && region_of(scanner->analysis->trace, paths[path].region)->paradigm ==
                                   INSTR_PARADIGM_OPENMP)
        path = paths[path].parent;
    return path;
}

static void switch_task(struct scanner *scanner, const struct instr_event *event)
{
    /* Until a new task enters its region, the time stays with the scheduling point. */
    struct instr_level base = {NONE, scanner_top(scanner)->path, task_anchor(scanner)};
    size_t lowest;
    if (instr_stack_switch(&scanner->stack, &event->record, base, &lowest))
        scanner_charge_to(scanner, base.path, event->time);
    if (scanner->open_call_depth > lowest)
        scanner_close_call(scanner, scanner->now);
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
    if (time - scanner->now < resolution(scanner) || region == NONE || scanner->gap.is_open ||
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
        switch_task(scanner, event);
        return true;
    case INSTR_RECORD_THREAD_TASK_COMPLETE:
        add_mark(scanner, event->time);
        scanner_unwind(scanner, instr_stack_complete_task(&scanner->stack, record));
        return true;
    default:
        return false;
    }
}
