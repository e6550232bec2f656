#include "trace/read/walk.h"

static const struct instr_level BASE = {.region = INSTR_NO_ID};

static void announce(struct instr_walker *walker, size_t depth)
{
    struct instr_visit *visit = &walker->visits.items[depth];
    visit->enter = walker->now;
    visit->value = depth > 0 ? visit[-1].value : 0;
    if (walker->in_range && walker->walk.enter)
        walker->walk.enter(walker->walk.context, visit);
}

/* The first of the callers that lie directly below `level`, or else `level`. */
static size_t with_callers(const struct instr_walker *walker, size_t level)
{
    while (level > 0 && instr_trace_is_caller(walker->trace, walker->stack.items[level - 1].region))
        level--;
    return level;
}

static bool is_blind(const struct instr_walker *walker)
{
    return walker->is_in_gap && !walker->walk.shows_gaps;
}

static void open_level(struct instr_walker *walker, size_t level)
{
    uint32_t region = walker->stack.items[level].region, depth = walker->visits.count;
    if (region == INSTR_NO_ID || is_blind(walker))
        return;
    instr_vec_push(&walker->visits, {walker->location, region, depth, level, .value = 0});
    announce(walker, depth);
}

/* Opens a visit for each region among the levels from `first` to before `end`. */
static void open_levels(struct instr_walker *walker, size_t first, size_t end)
{
    end = with_callers(walker, end < walker->stack.count ? end : walker->stack.count);
    for (size_t level = first; level < end; level++)
        open_level(walker, level);
}

static void close_levels(struct instr_walker *walker, size_t first)
{
    while (walker->visits.count > 0 && instr_vec_last(&walker->visits).level >= first) {
        struct instr_visit *visit = &walker->visits.items[--walker->visits.count];
        visit->leave = walker->now;
        if (walker->in_range && walker->walk.leave)
            walker->walk.leave(walker->walk.context, visit);
    }
}

static void pop_to(struct instr_walker *walker, size_t depth)
{
    walker->stack.count = depth < walker->stack.count ? depth : walker->stack.count;
    close_levels(walker, with_callers(walker, walker->stack.count));
}

static void show_running_task(struct instr_walker *walker)
{
    struct instr_stacked_task running = instr_stack_task(&walker->stack);
    if (running.id == walker->shown.id)
        return;
    if (walker->shown.id)
        close_levels(walker, walker->shown.depth);
    if (running.id)
        open_levels(walker, running.depth, SIZE_MAX);
    walker->shown = running;
}

static void advance(struct instr_walker *walker, uint64_t time)
{
    if (!walker->in_range && time >= walker->walk.begin) {
        walker->in_range = true;
        walker->now = walker->walk.begin;
        for (size_t depth = 0; depth < walker->visits.count; depth++)
            announce(walker, depth);
    }
    walker->now = time > walker->now ? time : walker->now;
}

/* Callers last as long as the failed polls that their call stands for. */
static void enter(struct instr_walker *walker, const struct instr_event *event, uint64_t before)
{
    size_t level = walker->stack.count, first = with_callers(walker, level);
    instr_vec_push(&walker->stack, {.region = event->record.region});
    if (first < level && !instr_trace_is_caller(walker->trace, event->record.region)) {
        uint64_t now = walker->now, polling = 0;
        instr_event_attribute(event, INSTR_ATTRIBUTE_POLL_TICKS, &polling);
        before = before > walker->walk.begin ? before : walker->walk.begin;
        if (now > before)
            walker->now -= polling < now - before ? polling : now - before;
        for (; first < level; first++)
            open_level(walker, first);
        walker->now = now;
    }
    open_levels(walker, level, SIZE_MAX);
}

static void open_all(struct instr_walker *walker)
{
    struct instr_stacked_task below = {0};
    instr_vec_each (task, &walker->stack.tasks) {
        if (!below.id || !task->id) /* not interrupted by a task of its own team */
            open_levels(walker, below.depth, task->depth);
        below = *task;
    }
    open_levels(walker, below.depth, SIZE_MAX);
    walker->shown = below;
}

static void pass_edge(struct instr_walker *walker, const struct instr_event *event)
{
    uint64_t length;
    if (!instr_event_attribute(event, INSTR_ATTRIBUTE_GAP_TICKS, &length))
        return;
    walker->is_in_gap = event->record.operation == INSTR_RECORDING_OFF;
    if (walker->walk.shows_gaps)
        return;
    close_levels(walker, 0);
    open_all(walker);
}

static void follow(struct instr_walker *walker, const struct instr_event *event, uint64_t before)
{
    const struct instr_record *record = &event->record;
    struct instr_stack *stack = &walker->stack;
    size_t depth;
    switch (record->kind) {
    case INSTR_RECORD_ENTER:
        show_running_task(walker);
        enter(walker, event, before);
        break;
    case INSTR_RECORD_LEAVE:
        show_running_task(walker);
        if ((depth = instr_stack_find(stack, record->region)))
            pop_to(walker, depth - 1);
        break;
    case INSTR_RECORD_THREAD_TASK_SWITCH:
        instr_stack_switch(stack, record, BASE, &depth);
        show_running_task(walker);
        break;
    case INSTR_RECORD_THREAD_TASK_COMPLETE:
        pop_to(walker, instr_stack_complete_task(stack, record));
        if (instr_stack_task(stack).id != walker->shown.id)
            walker->shown.id = 0; /* the task below is shown only once it runs */
        break;
    case INSTR_RECORD_MEASUREMENT_ON_OFF:
        pass_edge(walker, event);
        break;
    case INSTR_RECORD_THREAD_FORK:
    case INSTR_RECORD_THREAD_JOIN:
        walker->is_forking = record->kind == INSTR_RECORD_THREAD_FORK;
        break;
    case INSTR_RECORD_THREAD_TEAM_BEGIN:
        show_running_task(walker);
        instr_stack_begin_team(stack);
        if (!walker->is_forking)
            instr_vec_push(stack, BASE);
        walker->shown.id = walker->is_forking = false;
        break;
    case INSTR_RECORD_THREAD_TEAM_END:
        pop_to(walker, instr_stack_end_team(stack));
        walker->shown = instr_stack_task(stack);
        break;
    }
}

int instr_walker_open(struct instr_walker *walker, const struct instr_trace *trace,
                      uint32_t location, struct instr_walk walk, struct instr_error *err)
{
    *walker = (struct instr_walker){.walk = walk, .trace = trace, .location = location};
    return instr_decoder_open(&walker->decoder, trace, location, err);
}

int instr_walker_next(struct instr_walker *walker, struct instr_event *event,
                      struct instr_error *err)
{
    do {
        int rc = instr_decoder_next(&walker->decoder, event, err);
        if (rc <= 0)
            return rc;
        event->time += walker->shift;
        uint64_t before = walker->now;
        advance(walker, event->time < walker->walk.end ? event->time : walker->walk.end);
        if (event->time > walker->walk.end)
            return 0;
        follow(walker, event, before);
    } while (is_blind(walker));
    return 1;
}

int instr_walker_jump(struct instr_walker *walker, struct instr_decoder_position position,
                      const struct instr_stack *stack, struct instr_error *err)
{
    close_levels(walker, 0);
    instr_stack_free(&walker->stack);
    instr_vec_each (level, stack)
        instr_vec_push(&walker->stack, *level);
    instr_vec_each (task, &stack->tasks)
        instr_vec_push(&walker->stack.tasks, *task);
    walker->is_in_gap = false;
    open_all(walker);
    return instr_decoder_seek(&walker->decoder, position, err);
}

void instr_walker_close(struct instr_walker *walker)
{
    close_levels(walker, 0);
    instr_vec_free(&walker->visits);
    instr_stack_free(&walker->stack);
    instr_decoder_close(&walker->decoder);
}
