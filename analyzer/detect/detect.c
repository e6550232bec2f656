/* A call that completes several operations waits for them all at once, so it is charged only the
 * longest of their waits. */
#include "analyzer/detect/detect.h"

#include "analyzer/detect/patterns.h"
#include "analyzer/match/match.h"
#include "analyzer/workers.h"

struct detector {
    const struct analysis *analysis;
    struct location *location;
    struct late_messages late;

    /* Of the call at hand. */
    const struct call *call;
    const struct region_traits *traits;
    struct wait longest, longest_send;
    instr_ticks last_transfer;
};

static const struct {
    uint16_t wait, completion;
} meeting_metrics[] = {
    [MEETING_BARRIER] = {METRIC_BARRIER_WAIT, METRIC_BARRIER_COMPLETION},
    [MEETING_NXN] = {METRIC_NXN_WAIT, METRIC_NXN_COMPLETION},
    [MEETING_BROADCAST] = {METRIC_LATE_BROADCAST, METRIC_NONE},
    [MEETING_REDUCE] = {METRIC_EARLY_REDUCE, METRIC_NONE},
    [MEETING_SCAN] = {METRIC_EARLY_SCAN, METRIC_NONE},
    [MEETING_IRREGULAR] = {METRIC_IRREGULAR_WAIT, METRIC_NONE},
    [MEETING_INTER_BARRIER] = {METRIC_BARRIER_WAIT, METRIC_BARRIER_COMPLETION},
    [MEETING_INTER_NXN] = {METRIC_NXN_WAIT, METRIC_NXN_COMPLETION},
    [MEETING_INIT] = {METRIC_INIT_WAIT, METRIC_INIT_COMPLETION},
    [MEETING_FINALIZE] = {METRIC_FINALIZE_WAIT, METRIC_NONE},
    [MEETING_FENCE] = {METRIC_WAIT_AT_FENCE, METRIC_NONE},
    [MEETING_WINDOW_CREATE] = {METRIC_WAIT_AT_CREATE, METRIC_NONE},
    [MEETING_WINDOW_FREE] = {METRIC_WAIT_AT_FREE, METRIC_NONE},
    [MEETING_TEAM_BARRIER] = {METRIC_OMP_IBARRIER_WAIT, METRIC_NONE},
    [MEETING_FORK] = {METRIC_NONE, METRIC_NONE},
};

static void propose(struct wait *longest, enum instr_metric metric, instr_ticks ticks,
                    struct point cause)
{
    if (ticks > longest->ticks && metric != METRIC_NONE)
        *longest = (struct wait){.ticks = ticks, .cause = cause, .metric = metric};
}

static void examine_meeting(struct detector *detector, const struct link *link)
{
    const struct analysis *analysis = detector->analysis;
    const struct arrival *arrival = arrival_of(analysis, link->location, link->other);
    const struct meeting *meeting = &analysis->meetings.items[arrival->meeting];
    if (arrival->cause == NONE || meeting->kind == MEETING_FORK)
        return;
    const struct call *call = detector->call;
    const struct member *cause = member_of(analysis, meeting, arrival->cause);
    instr_ticks end = arrival_end(arrival, call);
    instr_ticks waited =
        wait_until(call->enter + arrival->begin_lag, end, member_begin(analysis, cause));

    enum instr_metric metric = meeting_metrics[meeting->kind].wait;
    enum instr_metric completion = meeting_metrics[meeting->kind].completion;
    if (arrival->is_nonblocking)
        metric = METRIC_NONBLOCKING_WAIT;
    else if (detector->traits->time_class == METRIC_OMP_EBARRIER)
        metric = METRIC_OMP_EBARRIER_WAIT;
    else if (completion != METRIC_NONE)
        location_add(detector->location, completion, call->path,
                     (double)ticks_between(ticks_max(meeting->settled, call->enter), end));
    propose(&detector->longest, metric, waited, cause->start);
}

static enum instr_metric pair_metric(const struct detector *detector, enum link_kind kind)
{
    bool in_transfer = detector->traits->time_class == METRIC_RMA_COMMUNICATION;
    switch (kind) {
    case LINK_MESSAGE:
        return METRIC_LATE_SENDER;
    case LINK_PROBE:
        return METRIC_PROBE_WAIT;
    case LINK_POST:
        return in_transfer ? METRIC_RMA_COMM_LATE_POST : METRIC_LATE_POST;
    case LINK_COMPLETE:
        return METRIC_EARLY_WAIT;
    case LINK_WINDOW_LOCK:
        return in_transfer ? METRIC_RMA_COMM_LOCK_CONTENTION : METRIC_RMA_SYNC_LOCK_CONTENTION;
    case LINK_LOCK:
        return detector->traits->contention;
    case LINK_JOIN:
        return METRIC_JOIN_WAIT;
    case LINK_POLL:
        return METRIC_POLLING_WAIT;
    case LINK_TASK:
        if (detector->traits->kind == REGION_OMP_TASKWAIT)
            return METRIC_TASK_WAIT;
        return detector->traits->time_class == METRIC_OMP_EBARRIER ? METRIC_OMP_EBARRIER_WAIT
                                                                   : METRIC_OMP_IBARRIER_WAIT;
    default:
        return METRIC_NONE;
    }
}

static void examine_pair(struct detector *detector, const struct link *link)
{
    struct point cause = {link->location, link->other};
    const struct call *call = detector->call, *source = call_at(detector->analysis, cause);
    enum instr_metric metric = pair_metric(detector, link->kind);
    switch (link->kind) {
    case LINK_RECEIVER:
        propose(&detector->longest_send, METRIC_LATE_RECEIVER, late_receiver(call, source), cause);
        return;
    case LINK_WINDOW_LOCK:
        propose(&detector->longest, metric, window_lock_contention(call, source), cause);
        return;
    case LINK_LAST_TRANSFER:
        detector->last_transfer = ticks_max(detector->last_transfer, source->leave);
        return;
    case LINK_MESSAGE:
        wrong_order_check(&detector->late, detector->location, source->enter,
                          detector->analysis->trace->locations[cause.location].process);
        break;
    }
    propose(&detector->longest, metric, late_sender(call, source), cause);
}

/* Scalasca lets scans and locks pass for work, and results should stay comparable with its own. */
static bool is_traced(const struct detector *detector, const struct wait *wait)
{
    switch (wait->metric) {
    case METRIC_EARLY_SCAN:
    case METRIC_INIT_WAIT:
    case METRIC_RMA_SYNC_LOCK_CONTENTION:
    case METRIC_RMA_COMM_LOCK_CONTENTION:
        return false;
    default:
        return wait->metric != detector->traits->contention &&
               call_at(detector->analysis, wait->cause)->enter <= detector->call->leave;
    }
}

/* Takes up to `ticks` out of a cell, and returns how much that was. */
static double withdraw(struct location *location, enum instr_metric metric, uint32_t path,
                       instr_ticks ticks)
{
    double *cell = &location_column(location, metric)[path];
    double part = *cell < (double)ticks ? *cell : (double)ticks;
    *cell -= part;
    return part;
}

static void add_severity(struct detector *detector, const struct wait *wait)
{
    struct location *location = detector->location;
    uint32_t path = detector->call->path;
    instr_ticks detail = 0;
    if (wait->metric == METRIC_EARLY_WAIT) {
        detail = late_complete(detector->call, wait->ticks, detector->last_transfer);
        location_add(location, METRIC_LATE_COMPLETE, path, (double)detail);
    } else if (wait->metric == METRIC_LATE_SENDER) {
        const struct analysis *analysis = detector->analysis;
        struct late_message message = {call_at(analysis, wait->cause)->enter, wait->ticks, path,
                                       analysis->trace->locations[wait->cause.location].process};
        wrong_order_remember(&detector->late, message);
    }
    location_add(location, wait->metric, path, (double)(wait->ticks - detail));
}

static void charge(struct detector *detector, uint32_t call, enum link_kind kind)
{
    struct wait wait = detector->longest.ticks > 0 ? detector->longest : detector->longest_send;
    if (wait.ticks == 0 || (detector->traits->polls && !detector->call->is_polling))
        return;
    if (detector->call->is_polling)
        wait.metric = METRIC_POLLING_WAIT;
    wait.call = call;
    wait.is_traced = is_traced(detector, &wait);
    struct location *location = detector->location;
    uint32_t path = detector->call->path;
    *instr_vec_add(&location->waits) = wait;

    if (kind == LINK_TASK && wait.metric != METRIC_TASK_WAIT) {
        /* The scan has charged all idling between tasks in a barrier. This part now has a cause. */
        withdraw(location, METRIC_DELAY_UNEXPLAINED, path, wait.ticks);
    } else if (wait.metric == METRIC_POLLING_WAIT) {
        /* The wait may include the polling loop, whose time stays with the caller. */
        location_add(location, wait.metric, path,
                     withdraw(location, METRIC_POLLING, path, wait.ticks));
    } else {
        add_severity(detector, &wait);
    }
}

static void detect_location(void *context, size_t index)
{
    const struct analysis *analysis = context;
    struct location *location = &analysis->locations[index];
    struct detector detector = {.analysis = analysis, .location = location};
    const struct link *links = location->links.items;
    bulk_expect(&location->waits, location->links.count);
    for (size_t i = 0; i < location->links.count;) {
        uint32_t call = links[i].call;
        detector.call = &location->calls.items[call];
        detector.traits = traits_of(analysis, location, detector.call->path);
        detector.longest.ticks = detector.longest_send.ticks = detector.last_transfer = 0;
        for (; i < location->links.count && links[i].call == call; i++) {
            if (links[i].kind == LINK_MEETING)
                examine_meeting(&detector, &links[i]);
            else
                examine_pair(&detector, &links[i]);
        }
        charge(&detector, call, links[i - 1].kind);
    }
}

void detect_waits(struct analysis *analysis)
{
    workers_run(analysis->jobs, analysis->trace->location_count, detect_location, analysis);
}
