/* Makes the threads of an OpenMP team count towards the calls that are open where it was forked.
 *
 * Each member hands in its bytes before every barrier and at its end. Between two barriers no
 * thread of a correct program reads what another writes, so the order of arrival does not matter.
 */
#include "wrappers/footprint/state.h"

struct instr_memory_team *instr_memory_fork(void)
{
    struct thread *thread = thread_seize();
    if (!thread)
        return NULL;
    struct frame *fork = thread->top ? frame_push(thread, FRAME_FORK, thread->top) : NULL;
    if (fork) {
        fork->team = (struct instr_memory_team){.fork = fork, .clock = thread->clock};
        for (struct frame *frame = fork; frame; frame = frame->parent)
            if (frame->loop == frame)
                atomic_fetch_or(&frame->findings, FOUND_FORK);
    }
    thread_release(thread);
    return fork ? &fork->team : NULL;
}

void instr_memory_join(struct instr_memory_team *team)
{
    if (team)
        instr_memory_exit((instr_token)(team->fork - this_thread()->frames) + 1);
}

/* A worker that enters a region which its master has open is in a recursion. */
static void count_masters_visits(struct thread *thread, const struct frame *fork, int change)
{
    for (const struct frame *frame = fork; frame; frame = frame->parent)
        if (frame->region)
            count_visit(thread, frame->region, change);
}

instr_token instr_memory_enter_team(struct instr_memory_team *team)
{
    struct thread *thread = team ? thread_seize() : NULL;
    if (!thread)
        return 0;
    struct frame *member = frame_push(thread, FRAME_MEMBER, team->fork);
    if (member && team->fork->thread != thread->number) {
        count_masters_visits(thread, team->fork, 1);
        if (thread->clock < team->clock)
            thread->clock = team->clock;
    }
    if (member)
        member->stack_top = (uintptr_t)__builtin_frame_address(0);
    instr_token token = member ? thread->depth : 0;
    thread_release(thread);
    return token;
}

void instr_memory_barrier(void)
{
    struct thread *thread =
        this_thread()->top && this_thread()->top->in_team ? thread_seize() : NULL;
    if (!thread)
        return;
    struct frame *member = thread->top;
    while (member->kind != FRAME_MEMBER)
        member = member->parent;
    struct frame *fork = member->parent;
    instr_lock_take(&fork->team.lock);
    for (const struct frame *frame = member; frame <= thread->top; frame++)
        bytes_append(&fork->usage.bytes, &thread->pool, &frame->usage.bytes);
    instr_lock_drop(&fork->team.lock);
    thread_release(thread);
}

void team_close_member(struct thread *thread, struct frame *member, const struct counts *counts)
{
    struct frame *fork = member->parent;
    struct instr_memory_team *team = &fork->team;
    bool is_worker = fork->thread != thread->number;
    uint64_t span = counts->of[COUNT_OPERATIONS] - counts->of[COUNT_PARALLEL];
    if (is_worker)
        count_masters_visits(thread, fork, -1);

    instr_lock_take(&team->lock);
    usage_append(&fork->usage, &thread->pool, &member->usage);
    main_loop_offer(&fork->main_loop, member->main_loop);
    for (size_t i = 0; is_worker && i < COUNT_KINDS; i++)
        team->of_workers.of[i] += counts->of[i];
    team->spans += span;
    if (team->longest_span < span)
        team->longest_span = span;
    if (team->last_clock < thread->clock)
        team->last_clock = thread->clock;
    instr_lock_drop(&team->lock);
}

struct shared_loop {
    struct entry entry; /* by the region's id */
    struct region *region;
    struct call call;
    struct table bytes;
};

bool team_take_loop(struct thread *thread, const struct frame *loop, const struct counts *counts)
{
    if (loop->kind != FRAME_CALL || loop->loop != loop || !loop->parent ||
        loop->parent->holder->kind != FRAME_MEMBER)
        return false;
    struct frame *fork = loop->parent->holder->parent;
    instr_lock_take(&fork->team.lock);
    struct shared_loop *shared = table_find(&fork->shared_loops, loop->region->id);
    if (!shared)
        shared = table_add(&fork->shared_loops, &thread->pool, loop->region->id, sizeof *shared);
    if (shared) {
        shared->region = loop->region;
        add_call(&shared->call, &(struct call){.counts = *counts});
        bytes_append(&shared->bytes, &thread->pool, &loop->usage.bytes);
    }
    instr_lock_drop(&fork->team.lock);
    return true;
}

static void record_shared_loops(struct thread *thread, struct frame *fork)
{
    table_each (struct shared_loop, shared, &fork->shared_loops) {
        struct region *region = shared->region;
        shared->call.bytes = bytes_count(&shared->bytes);
        instr_lock_take(&region->lock);
        add_call(&region->total, &(struct call){.bytes = shared->call.bytes});
        if (shared->call.bytes.touched >= region->largest.bytes.touched)
            region->largest = shared->call;
        instr_lock_drop(&region->lock);
        bytes_clear(&shared->bytes, &thread->pool);
        table_release(&shared->bytes, &thread->pool);
        table_remove(&fork->shared_loops, &thread->pool, shared, sizeof *shared);
    }
}

/* The lock matters when the master calls exit, while its workers go on. */
void team_close_fork(struct thread *thread, struct frame *fork)
{
    struct instr_memory_team *team = &fork->team;
    instr_lock_take(&team->lock);
    for (size_t i = 0; i < COUNT_KINDS; i++)
        thread->counts.of[i] += team->of_workers.of[i];
    thread->counts.of[COUNT_PARALLEL] += team->spans - team->longest_span;
    if (thread->clock < team->last_clock)
        thread->clock = team->last_clock;
    usage_append(&fork->holder->usage, &thread->pool, &fork->usage);
    main_loop_offer(&fork->parent->main_loop, fork->main_loop);
    record_shared_loops(thread, fork);
    bytes_clear(&fork->usage.bytes, &thread->pool);
    hot_clear(&fork->usage.hot, &thread->pool);
    instr_lock_drop(&team->lock);
}
