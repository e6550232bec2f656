#include "analyzer/postmortem/needs.h"

#include "common/text.h"

/* A message, or a signal of MPI_Win_post or MPI_Win_complete, that no finished call took. */
struct loose_send {
    uint32_t sender, series, tag;
    bool is_taken; /* by a call that had yet to return */
};

struct search {
    struct needs *needs;
    const struct analysis *analysis;
    const bool *stopped;
    INSTR_VEC(struct loose_send) * inboxes; /* by process */
    struct instr_map collective_of_key;
};

static uint32_t process_at(const struct analysis *analysis, uint32_t location)
{
    return analysis->trace->locations[location].process;
}

static uint32_t stand_region(const struct analysis *analysis, uint32_t index)
{
    return analysis->locations[index].facts.stand.region;
}

static bool stood_in(const struct analysis *analysis, uint32_t location, const char *prefix)
{
    uint32_t region = stand_region(analysis, location);
    return region != NONE && instr_starts_with(region_of(analysis->trace, region)->name, prefix);
}

/* Messages. */

static void fill_inboxes(struct search *search)
{
    for (uint32_t sender = 0; sender < search->analysis->trace->process_count; sender++) {
        instr_vec_each (send, &search->analysis->processes[sender].unmatched_sends)
            instr_vec_push(&search->inboxes[send->peer], {sender, send->series, send->tag, false});
    }
}

/* A `sender` or `tag` of NONE is any. */
static struct loose_send *find_loose(const struct search *search, uint32_t receiver,
                                     uint32_t sender, uint32_t series, uint32_t tag)
{
    instr_vec_each (send, &search->inboxes[receiver])
        if (!send->is_taken && send->series == series &&
            (sender == NONE || send->sender == sender) && (tag == NONE || send->tag == tag))
            return send;
    return NULL;
}

static bool take_loose(const struct search *search, uint32_t receiver,
                       const struct awaited *awaited)
{
    uint32_t tag = awaited->kind == INSTR_AWAITED_POST       ? LINK_POST
                   : awaited->kind == INSTR_AWAITED_COMPLETE ? LINK_COMPLETE
                                                             : awaited->tag;
    struct loose_send *send = find_loose(search, receiver, awaited->peer, awaited->series, tag);
    if (send)
        send->is_taken = true;
    return send != NULL;
}

/* Collectives. */

/* A collective is known by its communicator and its function: a barrier does not meet MPI_Finalize.
 * Any of the functions that wait for requests may end a non-blocking one. */
static uint32_t collective_region(const struct analysis *analysis, uint32_t location)
{
    uint32_t region = stand_region(analysis, location);
    return region == NONE || stood_in(analysis, location, "MPI_Wait")
               ? NONE
               : analysis->traits[region].plain_form;
}

/* A new array by process. */
static uint64_t *count_finished(const struct analysis *analysis,
                                const struct open_collective *collective)
{
    uint64_t *counts = instr_alloc(analysis->trace->process_count, sizeof *counts);
    each_held_process (i, analysis)
        instr_vec_each (arrival, &analysis->processes[i].arrivals)
            counts[i] += arrival->series == collective->comm &&
                         kind_flags[arrival->op.kind] & IS_COLLECTIVE &&
                         arrival->is_nonblocking == (collective->region == NONE);
    exchange_sum(analysis->share.exchange, counts, analysis->trace->process_count);
    return counts;
}

static bool stood_in_collective(const struct search *search, uint32_t process,
                                const struct open_collective *collective)
{
    const struct analysis *analysis = search->analysis;
    const struct instr_trace_process *threads = &analysis->trace->processes[process];
    for (uint32_t i = threads->first_location;
         i < threads->first_location + threads->location_count; i++) {
        if (!search->stopped[i] || collective_region(analysis, i) != collective->region)
            continue;
        instr_vec_each (awaited, &analysis->locations[i].awaited)
            if (awaited->kind == INSTR_AWAITED_COLLECTIVE && awaited->series == collective->comm)
                return true;
    }
    return false;
}

/* A member that has finished more of them than `waiter` has been there, as in an MPI_Reduce. */
static void find_absent(const struct search *search, uint32_t waiter,
                        struct open_collective *collective)
{
    const struct analysis *analysis = search->analysis;
    const struct instr_trace *trace = analysis->trace;
    const struct instr_trace_comm *comm = &trace->comms[collective->comm];
    uint64_t *finished = count_finished(analysis, collective);
    uint32_t groups[] = {comm->group, comm->other_group};
    for (size_t side = 0; side < INSTR_COUNT(groups) && groups[side] != NONE; side++) {
        const struct instr_trace_group *group = &trace->groups[groups[side]];
        for (uint32_t i = 0; i < group->size; i++) {
            if (group->locations[i] == NONE)
                continue;
            uint32_t member = process_at(analysis, group->locations[i]);
            if (!stood_in_collective(search, member, collective) &&
                finished[member] <= finished[waiter])
                instr_vec_push(&collective->absent, member);
        }
    }
    free(finished);
}

static uint32_t collective_of(struct search *search, uint32_t location, uint32_t comm)
{
    struct open_collective collective = {comm, collective_region(search->analysis, location), {0}};
    uint64_t *number =
        instr_map_slot(&search->collective_of_key, (uint64_t)comm << 32 | collective.region);
    if (*number == 0) {
        find_absent(search, process_at(search->analysis, location), &collective);
        instr_vec_push(&search->needs->collectives, collective);
        *number = search->needs->collectives.count;
    }
    return (uint32_t)*number - 1;
}

/* Locks on windows. */

static bool overlap(uint32_t target, uint32_t other)
{
    return target == other || target == NONE || other == NONE;
}

/* Returns a lock of `process` that bears on the awaited window and target, or NULL. */
static const struct window_lock *find_lock(const struct analysis *analysis, uint32_t process,
                                           const struct awaited *awaited, bool must_be_exclusive)
{
    instr_vec_each (lock, &analysis->processes[process].held_locks)
        if (window_series(analysis->trace, lock->window) == awaited->series &&
            overlap(lock->target, awaited->peer) && (lock->is_exclusive || !must_be_exclusive))
            return lock;
    return NULL;
}

/* One that stood in a call for the same target may have asked for its lock and not got it. */
static bool is_queueing(const struct search *search, uint32_t process,
                        const struct window_lock *lock)
{
    const struct analysis *analysis = search->analysis;
    const struct instr_trace_process *threads = &analysis->trace->processes[process];
    for (uint32_t i = 0; i < threads->location_count; i++)
        instr_vec_each (awaited, &analysis->locations[threads->first_location + i].awaited)
            if (awaited->kind == INSTR_AWAITED_TARGET && overlap(awaited->peer, lock->target) &&
                awaited->series == window_series(analysis->trace, lock->window))
                return true;
    return false;
}

/* Libraries may take a lock later than they are asked to, so we know only that one of these held
 * it. Without any, the call waited for the target itself to serve it. */
static void add_holders(const struct search *search, uint32_t location,
                        const struct awaited *awaited)
{
    const struct analysis *analysis = search->analysis;
    struct thread_needs *needs = &search->needs->threads[location];
    uint32_t waiter = process_at(analysis, location), holders = 0;
    const struct window_lock *own = find_lock(analysis, waiter, awaited, false);
    for (uint32_t other = 0;
         own && other < analysis->trace->process_count && holders < INSTR_MAX_WAITS; other++) {
        const struct window_lock *lock = find_lock(analysis, other, awaited, !own->is_exclusive);
        if (!lock || other == waiter || is_queueing(search, other, lock))
            continue;
        uint32_t target = awaited->peer == NONE ? lock->target : awaited->peer;
        instr_vec_push(&needs->list, {INSTR_AWAITED_TARGET, other, {target}});
        holders++;
    }
    if (holders == 0)
        instr_vec_push(&needs->list, {INSTR_AWAITED_TARGET, NONE, {awaited->peer}});
    needs->takes_any |= holders > 1;
}

/* One thread's needs. */

static bool is_incoming(uint32_t kind)
{
    return kind == INSTR_AWAITED_MESSAGE || kind == INSTR_AWAITED_POST ||
           kind == INSTR_AWAITED_COMPLETE;
}

static void add_need(struct thread_needs *needs, const struct awaited *awaited)
{
    instr_vec_push(&needs->list, {awaited->kind, awaited->peer, {awaited->tag}});
}

static void add_all_but_sends(struct search *search, uint32_t location)
{
    const struct analysis *analysis = search->analysis;
    struct thread_needs *needs = &search->needs->threads[location];
    bool one_will_do =
        stood_in(analysis, location, "MPI_Waitany") || stood_in(analysis, location, "MPI_Waitsome");
    needs->takes_any = one_will_do;
    instr_vec_each (awaited, &analysis->locations[location].awaited) {
        if (awaited->kind == INSTR_AWAITED_UNKNOWN) {
            needs->is_incomplete = true;
        } else if (awaited->kind == INSTR_AWAITED_TARGET) {
            add_holders(search, location, awaited);
        } else if (awaited->kind == INSTR_AWAITED_COLLECTIVE) {
            uint32_t collective = collective_of(search, location, awaited->series);
            if (search->needs->collectives.items[collective].absent.count > 0)
                instr_vec_push(&needs->list, {awaited->kind, NONE, {collective}});
            else
                needs->may_go_on |= one_will_do;
        } else if (is_incoming(awaited->kind)) {
            if (!take_loose(search, process_at(analysis, location), awaited))
                add_need(needs, awaited);
            else
                needs->may_go_on |= one_will_do;
        }
    }
}

/* A send can end before its receive begins. So sends count only where nothing else explains the
 * wait, and then we know only that one of them blocked. */
static void add_sends(const struct search *search, uint32_t location)
{
    const struct analysis *analysis = search->analysis;
    struct thread_needs *needs = &search->needs->threads[location];
    if (needs->list.count > 0 && !needs->takes_any)
        return;
    instr_vec_each (awaited, &analysis->locations[location].awaited) {
        if (awaited->kind != INSTR_AWAITED_RECEIVER || awaited->peer == NONE)
            continue;
        if (find_loose(search, awaited->peer, process_at(analysis, location), awaited->series,
                       awaited->tag))
            add_need(needs, awaited);
        else
            needs->may_go_on |= needs->takes_any;
    }
    needs->takes_any = true;
}

/* Where all seems met, the run was ended in the middle of the transfers. */
static void settle(const struct search *search, uint32_t location)
{
    struct thread_needs *needs = &search->needs->threads[location];
    needs->may_go_on |= needs->list.count == 0 || (needs->takes_any && needs->is_incomplete);
    if (needs->list.count > 0 || needs->is_incomplete)
        return;
    needs->takes_any = false;
    instr_vec_each (awaited, &search->analysis->locations[location].awaited)
        if (is_incoming(awaited->kind) || awaited->kind == INSTR_AWAITED_RECEIVER)
            add_need(needs, awaited);
}

struct needs needs_find(const struct analysis *analysis, const bool *stopped)
{
    const struct instr_trace *trace = analysis->trace;
    struct needs needs = {analysis, instr_alloc(trace->location_count, sizeof *needs.threads), {0}};
    if (!memchr(stopped, true, trace->location_count))
        return needs;
    struct search search = {
        &needs, analysis, stopped, instr_alloc(trace->process_count, sizeof *search.inboxes), {0}};
    fill_inboxes(&search);
    for (uint32_t i = 0; i < trace->location_count; i++)
        if (stopped[i])
            add_all_but_sends(&search, i);
    for (uint32_t i = 0; i < trace->location_count; i++) {
        if (stopped[i]) {
            add_sends(&search, i);
            settle(&search, i);
        }
    }
    for (uint32_t i = 0; i < trace->process_count; i++)
        instr_vec_free(&search.inboxes[i]);
    free(search.inboxes);
    instr_map_free(&search.collective_of_key);
    return needs;
}

void needs_free(struct needs *needs)
{
    for (uint32_t i = 0; i < needs->analysis->trace->location_count; i++)
        instr_vec_free(&needs->threads[i].list);
    free(needs->threads);
    instr_vec_each (collective, &needs->collectives)
        instr_vec_free(&collective->absent);
    instr_vec_free(&needs->collectives);
}
