/* Turns matched records into each location's links. */
#include "analyzer/match/match.h"

#include "analyzer/patterns.h"

struct linking {
    struct analysis *analysis;
    bool is_final;
    struct moment *far; /* see far_times() */
};

static struct moment times_of(const struct linking *linking, struct point near)
{
    return moment_at(linking->analysis, linking->far, near);
}

static void add_link(const struct linking *linking, struct point at, struct point source,
                     enum wait_kind kind)
{
    const struct analysis *analysis = linking->analysis;
    struct point partner =
        kind == LINK_MEETING ? arrival_of(analysis, source.location, source.call)->cause : source;
    struct moment times =
        partner.location == NONE ? (struct moment){0} : times_of(linking, partner);
    instr_ticks time = kind_flags[kind] & AT_LEAVE ? times.leave : times.enter;
    struct link link = {time, at.call, source.location, kind, source.call};
    *instr_vec_add(&analysis->locations[at.location].links) = link;
}

/* The failed polls before a call were waiting for what it completed. */
static void link_polls(const struct linking *linking, struct point done, struct point source,
                       enum wait_kind kind)
{
    const struct analysis *analysis = linking->analysis;
    for (uint32_t call = first_poll(analysis, done); call < done.call; call++)
        add_link(linking, (struct point){done.location, call}, source, kind);
}

/* Any call of an access epoch can be the one that blocks until the target posts. */
static void link_post(const struct linking *linking, const struct transfer *receive, uint32_t first)
{
    const struct analysis *analysis = linking->analysis;
    struct point at = operation_start(receive->op, first);
    const struct call *calls = analysis->locations[at.location].calls.items;
    instr_ticks posted = times_of(linking, receive->partner).enter;
    uint32_t high = receive->op.done + 1;
    while (at.call < high) {
        uint32_t middle = at.call + (high - at.call) / 2;
        if (calls[middle].leave < posted)
            at.call = middle + 1;
        else
            high = middle;
    }
    if (at.call <= receive->op.done)
        add_link(linking, at, receive->partner, LINK_POST);
}

static void link_receives(const struct linking *linking, const struct process *process,
                          uint32_t first)
{
    instr_vec_each (receive, &process->receives) {
        if (receive->op.state != OPERATION_MATCHED)
            continue;
        if (receive->op.kind == LINK_MESSAGE && linking->is_final)
            link_polls(linking, operation_done(receive->op, first), receive->partner, LINK_POLL);
        if (receive->op.kind != LINK_POST)
            add_link(linking, operation_done(receive->op, first), receive->partner,
                     receive->op.kind);
        else if (linking->is_final)
            link_post(linking, receive, first);
    }
}

/* Only the times show whether a send needed its receiver. Returns whether one in an exchange may.
 */
static bool link_sends(const struct linking *linking, const struct process *process, uint32_t first)
{
    const struct analysis *analysis = linking->analysis;
    bool has_exchanges = false;
    instr_vec_each (send, &process->sends) {
        if (send->op.state != OPERATION_MATCHED || send->op.kind != LINK_MESSAGE)
            continue;
        struct point done = operation_done(send->op, first);
        const struct call *call = call_at(analysis, done);
        instr_ticks posted = times_of(linking, send->partner).enter;
        const struct call *polls = call - (done.call - first_poll(analysis, done));
        if (send->op.done != send->op.start && polls < call &&
            late_receiver(&(struct call){.enter = polls->enter, .leave = call[-1].leave}, posted) >
                0)
            link_polls(linking, done, send->partner, LINK_POLL);
        if (late_receiver(call, posted) == 0)
            continue;
        const struct region_traits *traits = traits_at(analysis, done);
        if (traits->awaits_receiver || traits->drains_buffer)
            add_link(linking, done, send->partner, LINK_RECEIVER);
        if (traits->exchanges) {
            add_link(linking, done, send->partner, LINK_EXCHANGE);
            has_exchanges = true;
        }
    }
    return has_exchanges;
}

/* Returns whether one of the links may be covered. */
static bool link_handoffs(const struct linking *linking, const struct process *process)
{
    const struct analysis *analysis = linking->analysis;
    bool has_stalls = false;
    instr_vec_each (handoff, &process->handoffs) {
        if (handoff->kind == LINK_PROGRESS) {
            if (!linking->is_final ||
                !awaited_latecomer(analysis, blocked_at(analysis, handoff->to),
                                   times_of(linking, handoff->from)))
                continue; /* it was found before the clocks were repaired */
            has_stalls = true;
        }
        if ((handoff->kind == LINK_NEIGHBOR || handoff->kind == LINK_LATECOMER) &&
            waiting_since(analysis, handoff->to).call < handoff->to.call)
            link_polls(linking, handoff->to, handoff->from, LINK_POLL);
        add_link(linking, handoff->to, handoff->from, handoff->kind);
    }
    return has_stalls;
}

/* A partner that came while the call still waited for a message proves nothing. The links of
 * messages are the first of their call. */
static void drop_covered_links(struct location *location)
{
    struct link *links = location->links.items;
    size_t kept = 0;
    instr_ticks latest = 0;
    for (size_t i = 0; i < location->links.count; i++) {
        if (kept == 0 || links[kept - 1].call != links[i].call)
            latest = 0;
        if (links[i].kind != LINK_EXCHANGE && links[i].kind != LINK_PROGRESS)
            latest = ticks_max(latest, links[i].time);
        else if (links[i].time <= latest)
            continue;
        links[kept++] = links[i];
    }
    location->links.count = kept;
}

static bool links_are_sorted(const struct location *location)
{
    for (size_t i = 1; i < location->links.count; i++) {
        if (location->links.items[i - 1].call > location->links.items[i].call)
            return false;
    }
    return true;
}

/* A stable counting sort. */
static void sort_links(struct location *location)
{
    if (links_are_sorted(location))
        return;
    uint32_t *starts = bulk_alloc(location->calls.count + 1, sizeof *starts);
    instr_vec_each (link, &location->links)
        starts[link->call + 1]++;
    for (size_t i = 1; i < location->calls.count; i++)
        starts[i] += starts[i - 1];
    struct link *sorted = bulk_alloc(location->links.count, sizeof *sorted);
    instr_vec_each (link, &location->links)
        sorted[starts[link->call]++] = *link;
    free(starts);
    free(location->links.items);
    location->links.items = sorted;
    location->links.capacity = location->links.count;
}

static void link_process(void *context, size_t index)
{
    const struct linking *linking = context;
    struct analysis *analysis = linking->analysis;
    struct process *process = &analysis->processes[index];
    uint32_t first = analysis->trace->processes[index].first_location;
    uint32_t end = first + analysis->trace->processes[index].location_count;
    for (uint32_t i = first; i < end; i++)
        analysis->locations[i].links.count = 0;

    size_t records = process->receives.count + process->sends.count + process->arrivals.count;
    for (uint32_t i = first; i < end; i++)
        bulk_expect(&analysis->locations[i].links,
                    ticks_min(records, 2 * analysis->locations[i].calls.count));
    link_receives(linking, process, first);
    bool may_be_covered = false;
    if (linking->is_final) {
        instr_vec_free(&process->receives);
        may_be_covered = link_sends(linking, process, first);
        instr_vec_free(&process->sends);
    }
    may_be_covered |= link_handoffs(linking, process);
    instr_vec_each (arrival, &process->arrivals) {
        struct point done = operation_done(arrival->op, first);
        struct point source = {done.location, arrival - process->arrivals.items};
        if (arrival->op.state != OPERATION_MATCHED)
            continue;
        if (arrival->is_nonblocking && linking->is_final)
            link_polls(linking, done, source, LINK_MEETING);
        add_link(linking, done, source, LINK_MEETING);
    }
    for (uint32_t i = first; i < end; i++) {
        sort_links(&analysis->locations[i]);
        if (may_be_covered)
            drop_covered_links(&analysis->locations[i]);
    }
}

void build_links(struct analysis *analysis, bool is_final)
{
    struct linking linking = {analysis, is_final, is_shared(analysis) ? far_times(analysis) : NULL};
    analysis_run_processes(analysis, link_process, &linking);
    free(linking.far);
}
