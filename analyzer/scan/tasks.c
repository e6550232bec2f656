/* OpenMP tasks. A task's regions hang directly under its parallel region, wherever it happened to
 * run. So the tree does not depend on the scheduler, and recursive tasks do not deepen it. */
#include "analyzer/scan/scanner.h"

enum { MAX_PARKED_TASKS = 4096 };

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
    while (path > PATH_ROOT && analysis_region(scanner->analysis, paths[path].region)->paradigm ==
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

bool scan_task_record(struct scanner *scanner, const struct instr_event *event)
{
    const struct instr_record *record = &event->record;
    switch (record->kind) {
    case INSTR_RECORD_THREAD_TASK_CREATE:
        return true;
    case INSTR_RECORD_THREAD_TASK_SWITCH:
        switch_task(scanner, (uint64_t)record->creator << 32 | record->generation,
                    record->generation == 0, event->time);
        return true;
    case INSTR_RECORD_THREAD_TASK_COMPLETE:
        if (scanner->tasks.count > task_floor(scanner) &&
            (uint32_t)instr_vec_last(&scanner->tasks).id == record->generation)
            scanner_unwind(scanner, scanner->tasks.items[--scanner->tasks.count].depth);
        return true;
    default:
        return false;
    }
}
