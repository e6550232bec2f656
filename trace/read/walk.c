#include "trace/read/walk.h"

/* With more locations than this open at once, each gets a small window on its file. */
enum { MANY_LOCATIONS = 64, SMALL_WINDOW = 16 << 10 };

/* A region in which a task was suspended. */
struct suspended_frame {
    uint32_t region;
    size_t deeper; /* the next frame's index plus 1, or 0 */
};

struct thread {
    struct instr_decoder decoder;
    struct instr_event event; /* the next one */
    uint32_t location;
    bool in_range; /* the handlers know of the open visits */
    uint64_t now;
    INSTR_VEC(struct instr_visit) stack;
    bool in_task;
    uint64_t task;
    size_t task_depth; /* where the task's own visits start */
};

struct walker {
    const struct instr_walk *walk;
    struct instr_message_matcher matcher;
    INSTR_VEC(struct thread *) heap; /* the unfinished threads, earliest event first */
    INSTR_VEC(struct suspended_frame) frames;
    size_t free_frame;          /* a chain like that of `deeper` */
    struct instr_map suspended; /* task -> its outermost frame's index plus 1 */
    struct instr_error *err;
    int status;
};

static void announce(const struct instr_walk *walk, struct thread *thread, size_t depth)
{
    struct instr_visit *visit = &thread->stack.items[depth];
    visit->enter = thread->now;
    visit->value = depth > 0 ? visit[-1].value : 0;
    if (walk->enter)
        walk->enter(walk->context, visit);
}

static void advance(const struct instr_walk *walk, struct thread *thread, uint64_t time)
{
    if (!thread->in_range && time >= walk->begin) {
        thread->in_range = true;
        thread->now = walk->begin;
        for (size_t depth = 0; depth < thread->stack.count; depth++)
            announce(walk, thread, depth);
    }
    thread->now = time;
}

static void enter(const struct instr_walk *walk, struct thread *thread, uint32_t region)
{
    size_t depth = thread->stack.count;
    instr_vec_push(&thread->stack, (struct instr_visit){.location = thread->location,
                                                        .region = region,
                                                        .depth = (uint32_t)depth});
    if (thread->in_range)
        announce(walk, thread, depth);
}

static void unwind(const struct instr_walk *walk, struct thread *thread, size_t depth)
{
    while (thread->stack.count > depth) {
        struct instr_visit *visit = &thread->stack.items[--thread->stack.count];
        visit->leave = thread->now;
        if (thread->in_range && walk->leave)
            walk->leave(walk->context, visit);
    }
}

static void leave(const struct instr_walk *walk, struct thread *thread, uint32_t region)
{
    for (size_t depth = thread->stack.count; depth-- > 0;) {
        if (thread->stack.items[depth].region == region) {
            unwind(walk, thread, depth);
            return;
        }
    }
}

static void suspend_task(struct walker *walker, struct thread *thread)
{
    size_t chain = 0;
    for (size_t depth = thread->stack.count; depth-- > thread->task_depth;) {
        if (!walker->free_frame) {
            instr_vec_push(&walker->frames, (struct suspended_frame){0});
            walker->free_frame = walker->frames.count;
        }
        size_t taken = walker->free_frame;
        struct suspended_frame *frame = &walker->frames.items[taken - 1];
        walker->free_frame = frame->deeper;
        *frame = (struct suspended_frame){thread->stack.items[depth].region, chain};
        chain = taken;
    }
    if (chain)
        *instr_map_slot(&walker->suspended, thread->task) = chain;
    unwind(walker->walk, thread, thread->task_depth);
}

static void resume_task(struct walker *walker, struct thread *thread)
{
    const uint64_t *outermost = instr_map_find(&walker->suspended, thread->task);
    for (size_t chain = outermost ? *outermost : 0; chain;) {
        struct suspended_frame *frame = &walker->frames.items[chain - 1];
        enter(walker->walk, thread, frame->region);
        size_t deeper = frame->deeper;
        frame->deeper = walker->free_frame;
        walker->free_frame = chain;
        chain = deeper;
    }
    instr_map_remove(&walker->suspended, thread->task);
}

static void switch_task(struct walker *walker, struct thread *thread)
{
    const struct instr_record *record = &thread->event.record;
    if (thread->in_task)
        suspend_task(walker, thread);
    thread->in_task = record->generation != 0; /* 0 is the thread's implicit task */
    thread->task = instr_hash(instr_hash(record->comm) ^
                              ((uint64_t)record->creator << 32 | record->generation));
    thread->task_depth = thread->stack.count;
    if (thread->in_task)
        resume_task(walker, thread);
}

static void take_event(struct walker *walker, struct thread *thread)
{
    const struct instr_walk *walk = walker->walk;
    const struct instr_event *event = &thread->event;
    advance(walk, thread, event->time);
    if (event->record.kind == INSTR_RECORD_ENTER) {
        enter(walk, thread, event->record.region);
    } else if (event->record.kind == INSTR_RECORD_LEAVE) {
        leave(walk, thread, event->record.region);
    } else {
        if (event->record.kind == INSTR_RECORD_THREAD_TASK_SWITCH)
            switch_task(walker, thread);
        else if (walk->message)
            instr_message_matcher_take(&walker->matcher, thread->location, event);
        if (walk->other && thread->in_range)
            walk->other(walk->context, thread->location, event);
    }
}

/* Reads the thread's next event, or else finishes the thread and returns false. */
static bool read_event(struct walker *walker, struct thread *thread)
{
    int rc = instr_decoder_next(&thread->decoder, &thread->event, walker->err);
    if (rc > 0 && thread->event.time <= walker->walk->end)
        return true;
    if (rc > 0)
        advance(walker->walk, thread, walker->walk->end);
    else if (rc < 0)
        walker->status = -1;
    unwind(walker->walk, thread, 0);
    instr_vec_free(&thread->stack);
    instr_decoder_close(&thread->decoder);
    return false;
}

static void sift_down(struct walker *walker, size_t at)
{
    struct thread **heap = walker->heap.items;
    for (size_t child; (child = 2 * at + 1) < walker->heap.count; at = child) {
        if (child + 1 < walker->heap.count && heap[child + 1]->event.time < heap[child]->event.time)
            child++;
        if (heap[at]->event.time <= heap[child]->event.time)
            return;
        struct thread *later = heap[at];
        heap[at] = heap[child];
        heap[child] = later;
    }
}

static void start_threads(struct walker *walker, struct thread *threads)
{
    const struct instr_trace *trace = walker->matcher.trace;
    const struct instr_trace_process *process = &trace->processes[walker->matcher.process];
    for (uint32_t i = 0; i < process->location_count; i++) {
        struct thread *thread = &threads[i];
        thread->location = process->first_location + i;
        if (instr_decoder_open(&thread->decoder, trace, thread->location, walker->err) < 0) {
            walker->status = -1;
            continue;
        }
        if (process->location_count > MANY_LOCATIONS)
            instr_decoder_limit_window(&thread->decoder, SMALL_WINDOW);
        if (read_event(walker, thread))
            instr_vec_push(&walker->heap, thread);
    }
    for (size_t at = walker->heap.count / 2; at-- > 0;)
        sift_down(walker, at);
}

static void pass_message(void *context, const struct instr_message_end *end)
{
    const struct instr_walk *walk = ((struct walker *)context)->walk;
    if (end->time >= walk->begin)
        walk->message(walk->context, end);
}

/* The threads are merged by time, since their messages share one order and tasks may migrate. */
int instr_walk_process(const struct instr_trace *trace, uint32_t process,
                       const struct instr_walk *walk, struct instr_error *err)
{
    struct walker walker = {
        .walk = walk,
        .matcher = {.trace = trace, .process = process, .handle = pass_message, .context = &walker},
        .err = err,
    };
    struct thread *threads = instr_alloc(trace->processes[process].location_count, sizeof *threads);
    start_threads(&walker, threads);
    while (walker.heap.count > 0) {
        struct thread *earliest = walker.heap.items[0];
        take_event(&walker, earliest);
        if (!read_event(&walker, earliest))
            walker.heap.items[0] = walker.heap.items[--walker.heap.count];
        sift_down(&walker, 0);
    }
    instr_message_matcher_finish(&walker.matcher);
    instr_vec_free(&walker.heap);
    instr_vec_free(&walker.frames);
    instr_map_free(&walker.suspended);
    free(threads);
    return walker.status;
}
