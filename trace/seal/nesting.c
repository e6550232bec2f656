#include "trace/seal/nesting.h"

static struct instr_open_task *running(struct instr_nesting *nesting)
{
    return nesting->current ? nesting->current : &nesting->base;
}

static struct instr_open_task *implicit_task(struct instr_nesting *nesting)
{
    return nesting->teams.count ? instr_vec_last(&nesting->teams).owner : &nesting->base;
}

static uint64_t task_key(const struct instr_record *record)
{
    return instr_hash(instr_hash(record->comm) ^
                      ((uint64_t)record->creator << 32 | record->generation));
}

static struct instr_open_task *task_at(uint64_t value)
{
    return (struct instr_open_task *)(uintptr_t)value;
}

static void push(struct instr_nesting *nesting, const struct instr_record *record, uint8_t closer,
                 uint64_t time)
{
    struct instr_open_frame frame = {*record, time};
    frame.closer.kind = closer;
    instr_vec_push(&running(nesting)->frames, frame);
}

/* A record that closes nothing of ours is let be: an untied task may have begun elsewhere. */
static void pop(struct instr_nesting *nesting, uint8_t kind)
{
    struct instr_open_task *task = running(nesting);
    size_t depth = task->frames.count;
    if (depth == 0 || task->frames.items[depth - 1].closer.kind != kind)
        return;
    task->frames.count--;
}

static bool owns_team(const struct instr_nesting *nesting, const struct instr_open_task *task)
{
    instr_vec_each (team, &nesting->teams)
        if (team->owner == task)
            return true;
    return false;
}

static void free_task(struct instr_open_task *task)
{
    instr_vec_free(&task->frames);
    free(task);
}

static void complete_task(struct instr_nesting *nesting, const struct instr_record *record)
{
    const uint64_t *slot = instr_map_find(&nesting->tasks, task_key(record));
    if (!slot || owns_team(nesting, task_at(*slot)))
        return;
    struct instr_open_task *task = task_at(*slot);
    if (nesting->current == task)
        nesting->current = implicit_task(nesting);
    instr_map_remove(&nesting->tasks, task_key(record));
    free_task(task);
}

static void switch_task(struct instr_nesting *nesting, const struct instr_record *record)
{
    /* An untied task leaves its regions when it is suspended, and may end on another thread. */
    struct instr_open_task *previous = running(nesting);
    if (previous != &nesting->base && previous->frames.count == 0)
        complete_task(nesting, &previous->identity);

    if (record->generation == 0) {
        nesting->current = implicit_task(nesting);
        return;
    }
    uint64_t *slot = instr_map_slot(&nesting->tasks, task_key(record));
    if (!*slot) {
        struct instr_open_task *task = instr_alloc(1, sizeof *task);
        task->identity = *record;
        task->team_depth = nesting->teams.count;
        *slot = (uintptr_t)task;
    }
    nesting->current = task_at(*slot);
    nesting->current->last_switch = ++nesting->switches;
}

static void end_team(struct instr_nesting *nesting)
{
    nesting->current = implicit_task(nesting);
    pop(nesting, INSTR_RECORD_THREAD_TEAM_END);
    if (nesting->teams.count > 0)
        nesting->teams.count--;
}

void instr_nesting_follow(struct instr_nesting *nesting, const struct instr_record *record,
                          uint64_t time)
{
    switch (record->kind) {
    case INSTR_RECORD_ENTER:
        push(nesting, record, INSTR_RECORD_LEAVE, time);
        break;
    case INSTR_RECORD_THREAD_FORK:
        push(nesting, record, INSTR_RECORD_THREAD_JOIN, time);
        break;
    case INSTR_RECORD_THREAD_BEGIN:
        push(nesting, record, INSTR_RECORD_THREAD_END, time);
        break;
    case INSTR_RECORD_PROGRAM_BEGIN:
        push(nesting, &(struct instr_record){.exit_status = INT64_MIN}, INSTR_RECORD_PROGRAM_END,
             time);
        break;
    case INSTR_RECORD_THREAD_TEAM_BEGIN:
        push(nesting, record, INSTR_RECORD_THREAD_TEAM_END, time);
        instr_vec_push(&nesting->teams, {record->comm, running(nesting)});
        break;
    case INSTR_RECORD_THREAD_TEAM_END:
        end_team(nesting);
        break;
    case INSTR_RECORD_LEAVE:
    case INSTR_RECORD_THREAD_JOIN:
    case INSTR_RECORD_THREAD_END:
    case INSTR_RECORD_PROGRAM_END:
        pop(nesting, record->kind);
        break;
    case INSTR_RECORD_THREAD_TASK_SWITCH:
        switch_task(nesting, record);
        break;
    case INSTR_RECORD_THREAD_TASK_COMPLETE:
        complete_task(nesting, record);
        break;
    }
}

uint32_t instr_nesting_region(struct instr_nesting *nesting)
{
    const struct instr_open_task *task = running(nesting);
    for (size_t depth = task->frames.count; depth > 0; depth--)
        if (task->frames.items[depth - 1].closer.kind == INSTR_RECORD_LEAVE)
            return task->frames.items[depth - 1].closer.region;
    return INSTR_NO_ID;
}

/* Closes a task's frames down to and including the first of kind `last`, or all. */
static void close_frames(struct instr_open_task *task, uint8_t last,
                         const struct instr_closer *closer)
{
    while (task->frames.count > 0) {
        const struct instr_open_frame *frame = &task->frames.items[--task->frames.count];
        closer->emit(closer->context, &frame->closer, frame->time);
        if (frame->closer.kind == last)
            return;
    }
}

static int latest_first(const void *left, const void *right)
{
    const struct instr_open_task *a = task_at(*(const uint64_t *)left);
    const struct instr_open_task *b = task_at(*(const uint64_t *)right);
    return INSTR_COMPARE(b->last_switch, a->last_switch);
}

/* Runs each task that began in the innermost team to its end, and returns to the implicit one. */
static void close_tasks(struct instr_nesting *nesting, const struct instr_closer *closer)
{
    INSTR_VEC(uint64_t) tasks = {0};
    struct instr_map_entry entry;
    for (size_t position = 0; instr_map_next(&nesting->tasks, &position, &entry);)
        if (task_at(entry.value)->team_depth >= nesting->teams.count &&
            !owns_team(nesting, task_at(entry.value)))
            instr_vec_push(&tasks, entry.value);
    instr_vec_sort(&tasks, latest_first);

    struct instr_record record = {0};
    instr_vec_each (value, &tasks) {
        struct instr_open_task *task = task_at(*value);
        record = task->identity;
        if (task != nesting->current)
            closer->emit(closer->context, &record, 0);
        nesting->current = task;
        close_frames(task, 0, closer);
        record.kind = INSTR_RECORD_THREAD_TASK_COMPLETE;
        closer->emit(closer->context, &record, 0);
        complete_task(nesting, &record);
    }
    if (tasks.count > 0) {
        record.kind = INSTR_RECORD_THREAD_TASK_SWITCH;
        record.comm = nesting->teams.count ? instr_vec_last(&nesting->teams).comm : record.comm;
        record.creator = closer->number_in(closer->context, record.comm);
        record.generation = 0;
        closer->emit(closer->context, &record, 0);
    }
    instr_vec_free(&tasks);
}

void instr_nesting_close(struct instr_nesting *nesting, const struct instr_closer *closer)
{
    for (; nesting->teams.count > 0; nesting->teams.count--) {
        close_tasks(nesting, closer);
        nesting->current = implicit_task(nesting);
        close_frames(nesting->current, INSTR_RECORD_THREAD_TEAM_END, closer);
    }
    close_tasks(nesting, closer);
    close_frames(&nesting->base, 0, closer);
}

void instr_nesting_free(struct instr_nesting *nesting)
{
    struct instr_map_entry entry;
    for (size_t position = 0; instr_map_next(&nesting->tasks, &position, &entry);)
        free_task(task_at(entry.value));
    instr_map_free(&nesting->tasks);
    instr_vec_free(&nesting->base.frames);
    instr_vec_free(&nesting->teams);
}
