/* Entering and leaving functions and loops. */
#include "wrappers/footprint/dependence.h"

#include "measurement/api/job.h"

enum { PAGES_WORTH_COMPACTING = 32 };

static struct counts counts_now(const struct thread *thread)
{
    struct counts counts = thread->counts;
    counts.of[COUNT_OPERATIONS] += instr_memory_work[INSTR_WORK_OPERATIONS];
    counts.of[COUNT_FLOPS] += instr_memory_work[INSTR_WORK_FLOPS];
    counts.of[COUNT_MATH_CALLS] += instr_memory_work[INSTR_WORK_MATH_CALLS];
    counts.of[COUNT_UNSEEN_CALLS] += instr_memory_work[INSTR_WORK_UNSEEN_CALLS];
    return counts;
}

static void set_top(struct thread *thread, uint32_t depth)
{
    thread->depth = depth;
    thread->top = depth ? &thread->frames[depth - 1] : NULL;
    thread->serial = depth ? thread->top->holder->serial : 0;
}

struct frame *frame_push(struct thread *thread, enum frame_kind kind, struct frame *parent)
{
    static atomic_bool has_warned;
    if (thread->depth == DEEPEST_FRAME) {
        if (!atomic_exchange(&has_warned, true))
            instr_say_once("regions nest over %d deep; deeper ones count towards their callers",
                           DEEPEST_FRAME);
        return NULL;
    }
    struct frame *frame = &thread->frames[thread->depth];
    frame->kind = kind;
    frame->in_team = kind == FRAME_MEMBER || (parent && parent->in_team);
    frame->thread = thread->number;
    frame->region = NULL;
    frame->parent = parent;
    frame->loop = parent ? parent->loop : NULL;
    frame->holder = kind == FRAME_CALL || kind == FRAME_MEMBER || !parent ? frame : parent->holder;
    frame->serial = ++thread->frames_opened;
    frame->stack_top = (uintptr_t)__builtin_frame_address(0);
    frame->at_entry = counts_now(thread);
    frame->main_loop = (struct main_loop){0};
    frame->iterations = 0;
    atomic_store_explicit(&frame->findings, 0, memory_order_relaxed);
    instr_memory_work[INSTR_WORK_CALLING] = 0;
    set_top(thread, thread->depth + 1);
    return frame;
}

bool count_visit(struct thread *thread, const struct region *region, int change)
{
    if (region->id >= thread->region_count &&
        !pool_reach(&thread->pool, (void *)&thread->open_visits, &thread->region_count,
                    sizeof *thread->open_visits, region->id))
        return false;
    thread->open_visits[region->id] += (uint32_t)change;
    return true;
}

static struct frame *open_region(struct thread *thread, struct instr_region *descriptor)
{
    struct region *region = region_of(thread, descriptor);
    if (!region || (!thread->top && !region->is_chosen) || !count_visit(thread, region, 0))
        return NULL;
    bool is_open = thread->open_visits[region->id] > 0;
    /* The outermost call of a recursion covers the others, but not the iterations of their loops.
     */
    if (is_open && (region->role == INSTR_PROBE_ROLE_FUNCTION || !run_is_full))
        return NULL;
    enum frame_kind kind = region->role == INSTR_MEMORY_ROLE_INNER_LOOP ? FRAME_INNER : FRAME_CALL;
    struct frame *frame = frame_push(thread, is_open ? FRAME_REPEAT : kind, thread->top);
    if (frame) {
        frame->region = region;
        count_visit(thread, region, 1);
    }
    return frame;
}

instr_token instr_memory_enter(struct instr_region *region, const void *frame)
{
    struct thread *thread = thread_seize();
    if (!thread)
        return 0;
    struct frame *opened = open_region(thread, region);
    if (opened)
        opened->stack_top = (uintptr_t)frame;
    instr_token token = opened ? thread->depth : 0;
    thread_release(thread);
    return token;
}

instr_token instr_memory_enter_loop(struct instr_region *region, struct instr_memory_site *carried)
{
    struct thread *thread = thread_seize();
    if (!thread)
        return 0;
    struct frame *loop = open_region(thread, region);
    if (loop) {
        clock_catch_up(thread);
        loop->loop = loop;
        loop->stack_top = (uintptr_t)__builtin_frame_address(0);
        loop->entry_clock = loop->iteration_clock = ++thread->clock;
        loop->in_register = carried;
    }
    instr_token token = loop ? thread->depth : 0;
    thread_release(thread);
    return token;
}

void instr_memory_iterate(instr_token token)
{
    struct thread *thread = this_thread();
    if (token > thread->depth)
        return;
    struct frame *loop = &thread->frames[token - 1];
    if (loop->iterations++)
        loop->iteration_clock = ++thread->clock;
}

void usage_append(struct usage *usage, struct pool *pool, const struct usage *later)
{
    bytes_append(&usage->bytes, pool, &later->bytes);
    hot_add(&usage->hot, pool, &later->hot);
    /* So rarely that the walk costs no more than the appending. */
    usage->pages_appended += later->bytes.count;
    if (usage->pages_appended >= usage->bytes.count &&
        usage->bytes.count >= PAGES_WORTH_COMPACTING) {
        bytes_compact(&usage->bytes, pool);
        usage->pages_appended = 0;
    }
}

void main_loop_offer(struct main_loop *main_loop, struct main_loop candidate)
{
    if (candidate.region == main_loop->region)
        main_loop->operations += candidate.operations;
    else if (candidate.operations > main_loop->operations)
        *main_loop = candidate;
}

static void finish_loop(struct thread *thread, struct frame *loop, struct counts *counts)
{
    if (loop->iterations < 2)
        return;
    struct instr_memory_site *site = loop->in_register;
    if (site)
        dependence_note(loop, site->update ? FOUND_REDUCTION : FOUND_CARRIED,
                        place_of(thread, site));
    if (atomic_fetch_or(&loop->findings, FOUND_REPEATED) & (FOUND_CARRIED | FOUND_ANTI))
        return;
    uint64_t span = counts->of[COUNT_OPERATIONS] - counts->of[COUNT_PARALLEL];
    uint64_t saved = span - (span + loop->iterations - 1) / loop->iterations;
    counts->of[COUNT_PARALLEL] += saved;
    thread->counts.of[COUNT_PARALLEL] += saved;
}

static void record_findings(struct region *region, const struct frame *frame)
{
    if (harm_of(frame->findings) > harm_of(region->findings))
        region->cause = frame->cause;
    region->findings |= frame->findings;
}

static const struct region *function_around(const struct frame *frame)
{
    while (frame && !(frame->region && frame->region->role == INSTR_PROBE_ROLE_FUNCTION))
        frame = frame->parent;
    return frame ? frame->region : NULL;
}

void add_call(struct call *total, const struct call *call)
{
    for (size_t i = 0; i < COUNT_KINDS; i++)
        total->counts.of[i] += call->counts.of[i];
    total->bytes.read += call->bytes.read;
    total->bytes.written += call->bytes.written;
    total->bytes.touched += call->bytes.touched;
    total->bytes.in += call->bytes.in;
    total->bytes.out += call->bytes.out;
}

static void record_call(struct thread *thread, const struct frame *frame, const struct call *call,
                        bool is_shared)
{
    struct region *region = frame->region;
    if (region->calls == 0) {
        region->function = frame->loop == frame ? function_around(frame) : NULL;
        if (frame->kind == FRAME_CALL)
            region->first_calls = pool_take(&thread->pool, FIRST_CALLS * sizeof *call);
    }
    if (region->first_calls && region->calls < FIRST_CALLS)
        region->first_calls[region->calls] = *call;
    if (region->calls == 0 || call->bytes.touched > region->largest.bytes.touched)
        region->largest = *call;
    region->calls++;
    region->iterations += frame->iterations;
    region->in_team |= frame->in_team;
    if (frame->loop != frame)
        main_loop_offer(&region->main_loop, frame->main_loop);
    add_call(&region->total, is_shared ? &(struct call){.counts = call->counts} : call);
    usage_append(&region->usage, &thread->pool, &frame->usage);
}

static void close_region(struct thread *thread, struct frame *frame, struct counts counts)
{
    bool is_loop = frame->loop == frame;
    if (is_loop)
        finish_loop(thread, frame, &counts);
    if (frame->usage.bytes.count >= PAGES_WORTH_COMPACTING)
        bytes_compact(&frame->usage.bytes, &thread->pool);
    struct call call = {counts, bytes_count(&frame->usage.bytes)};
    bool is_shared = team_take_loop(thread, frame, &counts);
    instr_lock_take(&frame->region->lock);
    record_findings(frame->region, frame);
    if (frame->kind != FRAME_REPEAT)
        record_call(thread, frame, &call, is_shared);
    instr_lock_drop(&frame->region->lock);
    count_visit(thread, frame->region, -1);
    if (!frame->parent)
        return;
    usage_append(&frame->parent->holder->usage, &thread->pool, &frame->usage);
    struct main_loop itself = {frame->region, counts.of[COUNT_OPERATIONS]};
    main_loop_offer(&frame->parent->main_loop, is_loop ? itself : frame->main_loop);
}

static void close_top(struct thread *thread)
{
    struct frame *frame = thread->top;
    struct counts counts = counts_now(thread);
    for (size_t i = 0; i < COUNT_KINDS; i++)
        counts.of[i] -= frame->at_entry.of[i];
    /* A coroutine or a signal handler may be on a stack of its own. */
    if (frame->holder == frame && frame->stack_top <= thread->stack_end)
        bytes_pop_stack(&frame->usage.bytes, &thread->pool, thread->lowest_stack, frame->stack_top);

    if (frame->kind == FRAME_FORK) {
        team_close_fork(thread, frame);
    } else {
        if (frame->kind == FRAME_MEMBER)
            team_close_member(thread, frame, &counts);
        else
            close_region(thread, frame, counts);
        bytes_clear(&frame->usage.bytes, &thread->pool);
        hot_clear(&frame->usage.hot, &thread->pool);
    }
    set_top(thread, thread->depth - 1);
}

void frames_close(struct thread *thread, uint32_t depth)
{
    while (thread->depth > depth)
        close_top(thread);
    if (depth == 0 && run_is_full)
        clock_publish(thread);
}

void instr_memory_exit(instr_token token)
{
    struct thread *thread = token && token <= this_thread()->depth ? thread_seize() : NULL;
    if (!thread)
        return;
    frames_close(thread, (uint32_t)token - 1);
    thread_release(thread);
}

instr_token instr_memory_mark(void)
{
    return (instr_token)this_thread()->depth + 1;
}

void instr_memory_unwind(instr_token mark)
{
    instr_memory_exit(mark);
}
