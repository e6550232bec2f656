/* The nodes of the graph are the processes, and after them the open collectives. Whoever waits for
 * nothing can go on, and so can whoever waits only for those. The rest are stuck. */
#include "analyzer/postmortem/deadlock.h"

struct node {
    INSTR_VEC(uint32_t) awaited, waiters;
    size_t missing; /* how many more of `awaited` must go on before it can; 0 if it can */
};

static void add_edge(struct node *nodes, uint32_t waiter, uint32_t awaited)
{
    instr_vec_push(&nodes[waiter].awaited, awaited);
    instr_vec_push(&nodes[awaited].waiters, waiter);
}

static void count_missing(struct node *node, bool takes_any)
{
    node->missing = takes_any ? node->awaited.count > 0 : node->awaited.count;
}

static void add_process(struct node *nodes, uint32_t process, const struct thread_needs *needs,
                        uint32_t first_collective)
{
    if (needs->may_go_on)
        return;
    instr_vec_each (need, &needs->list)
        if (needs->takes_any && need->kind != INSTR_AWAITED_COLLECTIVE && need->partner == NONE)
            return;
    instr_vec_each (need, &needs->list) {
        if (need->kind == INSTR_AWAITED_COLLECTIVE)
            add_edge(nodes, process, first_collective + need->collective);
        else if (need->partner != NONE)
            add_edge(nodes, process, need->partner);
    }
    count_missing(&nodes[process], needs->takes_any);
}

/* A rank that seems absent from a non-blocking one may have started it, but not all of them have.
 */
static void add_collective(struct node *nodes, uint32_t index,
                           const struct open_collective *collective)
{
    instr_vec_each (process, &collective->absent)
        add_edge(nodes, index, *process);
    count_missing(&nodes[index], collective->region == NONE);
}

static void release(struct node *nodes, uint32_t count)
{
    INSTR_VEC(uint32_t) released = {0};
    for (uint32_t i = 0; i < count; i++)
        if (nodes[i].missing == 0)
            instr_vec_push(&released, i);
    for (size_t next = 0; next < released.count; next++) {
        instr_vec_each (waiter, &nodes[released.items[next]].waiters) {
            size_t *missing = &nodes[*waiter].missing;
            if (*missing == 1)
                instr_vec_push(&released, *waiter);
            *missing -= *missing > 0;
        }
    }
    instr_vec_free(&released);
}

/* A node that is stuck waits for another that is. */
static uint32_t next_stuck(const struct node *nodes, uint32_t index)
{
    const uint32_t *awaited = nodes[index].awaited.items;
    while (nodes[*awaited].missing == 0)
        awaited++;
    return *awaited;
}

static deadlock_cycle walk_into_cycle(const struct node *nodes, uint32_t count,
                                      uint32_t process_count)
{
    deadlock_cycle cycle = {0};
    uint32_t at = 0;
    while (at < process_count && nodes[at].missing == 0)
        at++;
    if (at == process_count)
        return cycle;
    bool *is_seen = instr_alloc(count, sizeof *is_seen);
    for (; !is_seen[at]; at = next_stuck(nodes, at))
        is_seen[at] = true;
    free(is_seen);
    uint32_t first = at;
    do {
        if (at < process_count)
            instr_vec_push(&cycle, at);
        at = next_stuck(nodes, at);
    } while (at != first);
    return cycle;
}

deadlock_cycle deadlock_find(const struct needs *needs, const uint32_t *speakers)
{
    uint32_t process_count = needs->analysis->trace->process_count;
    uint32_t count = process_count + (uint32_t)needs->collectives.count;
    struct node *nodes = instr_alloc(count, sizeof *nodes);
    for (uint32_t i = 0; i < process_count; i++)
        if (speakers[i] != NONE)
            add_process(nodes, i, &needs->threads[speakers[i]], process_count);
    for (uint32_t i = process_count; i < count; i++)
        add_collective(nodes, i, &needs->collectives.items[i - process_count]);
    release(nodes, count);
    deadlock_cycle cycle = walk_into_cycle(nodes, count, process_count);
    for (uint32_t i = 0; i < count; i++) {
        instr_vec_free(&nodes[i].awaited);
        instr_vec_free(&nodes[i].waiters);
    }
    free(nodes);
    return cycle;
}
