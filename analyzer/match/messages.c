/* Matches as MPI does: each receive, in order of posting, takes the first send from its peer with
 * its communicator and tag. Sends that it passes over wait in queues, like unexpected messages.
 *
 * A send that the trace lacks would shift every later match. So where an envelope has more receives
 * than sends, a receive that ended before its send began is taken to be one without a send. */
#include "analyzer/match/inboxes.h"

#include <assert.h>
#include <stdatomic.h>

struct queue {
    uint32_t head, tail;
};

struct matcher {
    struct analysis *analysis;
    const struct imports *imports;
    uint32_t process;
    INSTR_VEC(struct inbox) inboxes;
    struct instr_map inbox_of_peer;
    struct instr_map channels; /* by inbox and series: its number */
    INSTR_VEC(uint32_t) inbox_of_channel;
    struct instr_map queues; /* by channel and tag: a packed queue; never empty */
    struct instr_map
        surplus; /* likewise, once one is needed: the receives less the sends to come */
};

struct matching {
    struct analysis *analysis;
    struct imports imports;
    stalls *stalls; /* by held process */
    _Atomic uint64_t violations;
};

static uint32_t inbox_from(struct matcher *matcher, uint32_t peer)
{
    const uint64_t *known = instr_map_find(&matcher->inbox_of_peer, peer);
    if (known)
        return *known;
    struct inbox inbox = inbox_find(matcher->analysis, matcher->imports, peer, matcher->process);
    *instr_map_slot(&matcher->inbox_of_peer, peer) = matcher->inboxes.count;
    instr_vec_push(&matcher->inboxes, inbox);
    return matcher->inboxes.count - 1;
}

static uint64_t queue_key(struct matcher *matcher, uint32_t inbox, const struct transfer *envelope)
{
    uint64_t *channel =
        instr_map_slot(&matcher->channels, (uint64_t)inbox << 32 | envelope->series);
    if (*channel == 0) {
        instr_vec_push(&matcher->inbox_of_channel, inbox);
        *channel = matcher->inbox_of_channel.count;
    }
    return *channel << 32 | envelope->tag;
}

/* The head is stored plus one, so that a new slot, which is zero, reads as empty. */
static uint64_t queue_pack(struct queue queue)
{
    return (uint64_t)(queue.head + 1) << 32 | queue.tail;
}

static struct queue queue_unpack(uint64_t packed)
{
    return (struct queue){(uint32_t)(packed >> 32) - 1, (uint32_t)packed};
}

static void enqueue(struct matcher *matcher, uint32_t inbox, uint32_t send)
{
    struct transfer *sends = matcher->inboxes.items[inbox].sends;
    uint64_t *slot = instr_map_slot(&matcher->queues, queue_key(matcher, inbox, &sends[send]));
    struct queue queue = queue_unpack(*slot);
    sends[send].next = NONE;
    if (queue.head == NONE)
        queue.head = send;
    else
        sends[queue.tail].next = send;
    queue.tail = send;
    *slot = queue_pack(queue);
}

static uint32_t find_queued(struct matcher *matcher, uint32_t inbox, const struct transfer *receive)
{
    uint64_t key = queue_key(matcher, inbox, receive);
    uint64_t *slot = instr_map_find(&matcher->queues, key);
    if (!slot)
        return NONE;
    struct queue queue = queue_unpack(*slot);
    uint32_t send = queue.head;
    if (receive->op.kind == LINK_PROBE)
        return send;
    queue.head = matcher->inboxes.items[inbox].sends[send].next;
    if (queue.head == NONE)
        instr_map_remove(&matcher->queues, key);
    else
        *slot = queue_pack(queue);
    return send;
}

/* A probe leaves the send for the receive that follows. */
static uint32_t find_send(struct matcher *matcher, uint32_t index, const struct transfer *receive)
{
    uint32_t found = matcher->queues.count > 0 ? find_queued(matcher, index, receive) : NONE;
    assert(matcher->inboxes.items);
    const struct inbox *inbox = &matcher->inboxes.items[index];
    while (found == NONE && inbox->route && inbox->route->first_send != NONE) {
        uint32_t first = inbox->route->first_send;
        const struct transfer *send = &inbox->sends[first];
        bool fits = send->series == receive->series && send->tag == receive->tag;
        if (fits && receive->op.kind == LINK_PROBE)
            return first;
        inbox->route->first_send = send->next;
        if (fits)
            found = first;
        else
            enqueue(matcher, index, first);
    }
    return found;
}

static void put_back(struct matcher *matcher, uint32_t inbox, uint32_t send)
{
    struct transfer *sends = matcher->inboxes.items[inbox].sends;
    uint64_t *slot = instr_map_slot(&matcher->queues, queue_key(matcher, inbox, &sends[send]));
    struct queue queue = queue_unpack(*slot);
    sends[send].next = queue.head;
    *slot = queue_pack((struct queue){send, queue.head == NONE ? send : queue.tail});
}

static void count_sends(struct matcher *matcher, uint32_t inbox, uint32_t first)
{
    const struct transfer *sends = matcher->inboxes.items[inbox].sends;
    for (uint32_t i = first; i != NONE; i = sends[i].next)
        --*instr_map_slot(&matcher->surplus, queue_key(matcher, inbox, &sends[i]));
}

/* Counts the receives after `current`, and the sends that are still to be had. */
static void count_surplus(struct matcher *matcher, const struct transfer *current)
{
    const struct process *process = &matcher->analysis->processes[matcher->process];
    for (const struct transfer *receive = current + 1;
         receive < process->receives.items + process->receives.count; receive++)
        if (receive->op.state != OPERATION_VOID && receive->op.kind == LINK_MESSAGE)
            ++*instr_map_slot(&matcher->surplus,
                              queue_key(matcher, inbox_from(matcher, receive->peer), receive));
    for (uint32_t i = 0; i < matcher->inboxes.count; i++)
        if (matcher->inboxes.items[i].route)
            count_sends(matcher, i, matcher->inboxes.items[i].route->first_send);
    struct instr_map_entry entry;
    for (size_t at = 0; instr_map_next(&matcher->queues, &at, &entry);)
        count_sends(matcher, matcher->inbox_of_channel.items[(entry.key >> 32) - 1],
                    queue_unpack(entry.value).head);
}

/* `receive` has taken a send that began after its end. Returns whether to blame a missing one. A
 * sender whose recording broke off lacks its last sends, and those shift nothing. */
static bool lacks_its_send(struct matcher *matcher, uint32_t inbox, const struct transfer *receive)
{
    const struct analysis *analysis = matcher->analysis;
    if (analysis->trace->processes[receive->peer].ending != INSTR_ENDED_EXIT ||
        analysis->processes[receive->peer].damage.count > 0)
        return false;
    uint64_t key = queue_key(matcher, inbox, receive);
    if (matcher->surplus.count == 0)
        count_surplus(matcher, receive);
    uint64_t *surplus = instr_map_slot(&matcher->surplus, key);
    if ((int64_t)*surplus <= 0)
        return false;
    --*surplus;
    return true;
}

/* Afterwards each route holds exactly its unmatched sends. */
static void return_queued(struct matcher *matcher)
{
    struct instr_map_entry entry;
    for (size_t at = 0;
         matcher->inbox_of_channel.items && instr_map_next(&matcher->queues, &at, &entry);) {
        uint32_t index = matcher->inbox_of_channel.items[(entry.key >> 32) - 1];
        struct inbox *inbox = &matcher->inboxes.items[index];
        struct queue queue = queue_unpack(entry.value);
        inbox->sends[queue.tail].next = inbox->route->first_send;
        inbox->route->first_send = queue.head;
    }
}

static bool is_sent_after(const struct analysis *analysis, const struct inbox *inbox, uint32_t send,
                          struct point done)
{
    struct point start = operation_start(inbox->sends[send].op, inbox->first_location);
    return (inbox->imports ? inbox->imports[send].enter : call_at(analysis, start)->enter) >
           call_at(analysis, done)->leave;
}

static void match_receiver(void *context, size_t index)
{
    struct matching *matching = context;
    struct analysis *analysis = matching->analysis;
    struct process *process = &analysis->processes[index];
    uint32_t first = analysis->trace->processes[index].first_location;
    struct matcher matcher = {
        .analysis = analysis, .imports = &matching->imports, .process = index};
    stalls *suspected = &matching->stalls[index - analysis->share.first_process];
    uint64_t violations = 0;

    instr_vec_each (receive, &process->receives) {
        if (receive->op.state == OPERATION_VOID)
            continue;
        uint32_t inbox_index = inbox_from(&matcher, receive->peer);
        uint32_t found = find_send(&matcher, inbox_index, receive);
        struct point done = operation_done(receive->op, first);
        if (found != NONE && receive->op.kind == LINK_MESSAGE &&
            is_sent_after(analysis, &matcher.inboxes.items[inbox_index], found, done)) {
            if (lacks_its_send(&matcher, inbox_index, receive)) {
                put_back(&matcher, inbox_index, found);
                found = NONE;
            } else {
                violations++;
            }
        }
        if (found == NONE) {
            if (receive->op.kind == LINK_MESSAGE)
                process_fault(process, FAULT_UNMATCHED_RECEIVE, done.location, receive->peer,
                              receive->tag);
            continue;
        }
        const struct inbox *inbox = &matcher.inboxes.items[inbox_index];
        struct transfer *send = &inbox->sends[found];
        receive->partner = operation_start(send->op, inbox->first_location);
        receive->op.state = OPERATION_MATCHED;
        if (receive->op.kind == LINK_PROBE)
            continue;
        send->partner = operation_start(receive->op, first);
        send->op.state = OPERATION_MATCHED;
        if (receive->op.kind != LINK_MESSAGE)
            continue;
        struct point sent = operation_done(send->op, inbox->first_location);
        if (send->op.done != send->op.start)
            stalls_consider(analysis, suspected, done, sent);
        if (receive->op.done != receive->op.start && inbox->imports)
            inbox->imports[found].received = done;
        else if (receive->op.done != receive->op.start)
            stalls_consider(analysis, suspected, sent, done);
    }

    return_queued(&matcher);
    matching->violations += violations;
    instr_vec_free(&matcher.inboxes);
    instr_vec_free(&matcher.inbox_of_channel);
    instr_map_free(&matcher.inbox_of_peer);
    instr_map_free(&matcher.channels);
    instr_map_free(&matcher.queues);
    instr_map_free(&matcher.surplus);
}

struct leftover {
    uint32_t send, peer;
};

static int compare_leftovers(const void *left, const void *right)
{
    const struct leftover *a = left, *b = right;
    return a->peer != b->peer ? INSTR_COMPARE(a->peer, b->peer) : INSTR_COMPARE(a->send, b->send);
}

static void report_unmatched_sends(struct process *process, uint32_t first_location)
{
    INSTR_VEC(struct leftover) all = {0};
    instr_vec_each (route, &process->routes)
        for (uint32_t i = route->first_send; i != NONE; i = process->sends.items[i].next)
            instr_vec_push(&all, {i, route->peer});
    instr_vec_sort(&all, compare_leftovers);
    instr_vec_each (leftover, &all) {
        const struct transfer *send = &process->sends.items[leftover->send];
        instr_vec_push(&process->unmatched_sends, {leftover->peer, send->series, send->tag});
        if (send->op.kind == LINK_MESSAGE)
            process_fault(process, FAULT_UNMATCHED_SEND, first_location + send->op.start_thread,
                          leftover->peer, send->tag);
    }
    instr_vec_free(&all);
}

static void bring_partners_near(struct analysis *analysis, struct transfer *transfers, size_t count)
{
    for (size_t i = 0; is_shared(analysis) && i < count; i++)
        if (transfers[i].op.state == OPERATION_MATCHED)
            transfers[i].partner = near_point(analysis, transfers[i].partner);
}

uint64_t match_messages(struct analysis *analysis)
{
    const struct share *share = &analysis->share;
    struct matching matching = {
        analysis, imports_fetch(analysis),
        instr_alloc(share->end_process - share->first_process, sizeof(stalls)), 0};
    analysis_run_processes(analysis, match_receiver, &matching);
    imports_return(analysis, &matching.imports, matching.stalls);
    stalls_settle(analysis, matching.stalls);
    each_held_process (i, analysis) {
        struct process *process = &analysis->processes[i];
        report_unmatched_sends(process, analysis->trace->processes[i].first_location);
        bring_partners_near(analysis, process->sends.items, process->sends.count);
        bring_partners_near(analysis, process->receives.items, process->receives.count);
    }
    uint64_t violations = matching.violations;
    exchange_sum(share->exchange, &violations, 1);
    return violations;
}
