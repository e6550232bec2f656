/* A call that completes several operations waits for them all at once, so it is charged only the
 * longest of their waits. */
#include "analyzer/detect/detect.h"

#include "analyzer/estimate.h"
#include "analyzer/match/match.h"
#include "analyzer/part.h"
#include "analyzer/patterns.h"

struct candidate {
    struct wait wait;
    const struct link *link; /* its time is when the partner let the call go on */
};

struct detector {
    const struct analysis *analysis;
    struct location *location;
    uint32_t index;
    struct late_messages late;

    /* Of the call at hand. */
    const struct call *call;
    const struct region_traits *traits;
    struct candidate longest, longest_send, further;
    instr_ticks last_transfer;
};

static void propose(struct candidate *longest, enum instr_metric metric, instr_ticks ticks,
                    struct point cause, const struct link *link)
{
    if (ticks > longest->wait.ticks && metric != METRIC_NONE)
        *longest = (struct candidate){{.ticks = ticks, .cause = cause, .metric = metric}, link};
}

/* What counts of a stretch of the call at hand. */
static instr_ticks counted(const struct detector *detector, instr_ticks from, instr_ticks ticks)
{
    double share =
        part_share(detector->analysis, detector->index, detector->call->path, from, from + ticks);
    return share == 1 ? ticks : (instr_ticks)(share * (double)ticks + 0.5);
}

static void examine_meeting(struct detector *detector, const struct link *link)
{
    const struct analysis *analysis = detector->analysis;
    const struct arrival *arrival = arrival_of(analysis, link->location, link->other);
    const struct meeting *meeting = &analysis->meetings.items[arrival->meeting];
    if (arrival->cause.location == NONE)
        return;

    const struct call *call = detector->call;
    enum wait_kind kind = arrival->is_nonblocking ? LINK_MEETING : meeting->kind;
    instr_ticks end = arrival_end(arrival, call);
    instr_ticks settled = ticks_max(meeting->settled, call->enter);
    if (completion_metric(kind) != METRIC_NONE)
        location_add(detector->location, completion_metric(kind), call->path,
                     (double)counted(detector, settled, ticks_between(settled, end)));
    propose(&detector->longest, wait_metric(kind, detector->traits->waits_as),
            wait_until(call->enter + arrival->begin_lag, end, link->time + arrival->cause_lag),
            arrival->cause, link);
}

static void examine_pair(struct detector *detector, const struct link *link)
{
    struct point cause = {link->location, link->other};
    const struct call *call = detector->call;
    enum instr_metric metric = wait_metric(link->kind, detector->traits->waits_as);
    if (link->kind == LINK_MESSAGE)
        wrong_order_check(&detector->late, detector->location, link->time,
                          detector->analysis->trace->locations[cause.location].process);
    if (link->kind == LINK_RECEIVER)
        propose(&detector->longest_send, metric, late_receiver(call, link->time), cause, link);
    else if (link->kind == LINK_LAST_TRANSFER)
        detector->last_transfer = ticks_max(detector->last_transfer, link->time);
    else
        propose(kind_flags[link->kind] & COMES_AFTER ? &detector->further : &detector->longest,
                metric, wait_until(call->enter, call->leave, link->time), cause, link);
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

static void add_severity(struct detector *detector, const struct wait *wait, instr_ticks caused)
{
    struct location *location = detector->location;
    uint32_t path = detector->call->path;
    instr_ticks enter = detector->call->enter, ticks = counted(detector, enter, wait->ticks);
    instr_ticks detail = 0;
    if (wait->metric == METRIC_EARLY_WAIT) {
        detail = late_complete(detector->call, wait->ticks, detector->last_transfer);
        detail = ticks_min(ticks, counted(detector, enter + wait->ticks - detail, detail));
        location_add(location, METRIC_LATE_COMPLETE, path, (double)detail);
    } else if (wait->metric == METRIC_LATE_SENDER) {
        const struct analysis *analysis = detector->analysis;
        struct late_message message = {caused, ticks, path,
                                       analysis->trace->locations[wait->cause.location].process};
        wrong_order_remember(&detector->late, message);
    }
    location_add(location, wait->metric, path, (double)(ticks - detail));
}

static bool is_point(const struct analysis *analysis, const struct link *link)
{
    return link->kind == LINK_MEETING &&
           analysis->meetings.items[arrival_of(analysis, link->location, link->other)->meeting]
               .is_point;
}

static bool is_ordered(const struct analysis *analysis, const struct link *link)
{
    if (link->kind != LINK_MEETING)
        return true;
    struct dependence precedence = link_precedence(analysis, link);
    return precedence.meeting != NONE || precedence.point.location != NONE;
}

/* `first` is the call's first link, and `kind` that of its last. */
static void charge(struct detector *detector, const struct link *first, enum wait_kind kind)
{
    const struct candidate *longest =
        detector->longest.wait.ticks > 0 ? &detector->longest : &detector->longest_send;
    if (detector->traits->polls && !detector->call->is_polling)
        return;

    if (longest == &detector->longest &&
        detector->longest_send.wait.ticks > detector->further.wait.ticks) {
        detector->further = detector->longest_send;
        detector->further.wait.metric = METRIC_EXCHANGE_WAIT;
    }

    /* A wait that comes after another leaves that its time, and gives the cause if it is longer. */
    instr_ticks charged = 0;
    if (detector->further.wait.ticks > 2 * longest->wait.ticks) {
        charged = longest->wait.ticks;
        if (charged > 0)
            add_severity(detector, &longest->wait, longest->link->time);
        longest = &detector->further;
    }
    struct wait wait = longest->wait;
    if (wait.ticks == 0)
        return;
    if (detector->call->is_polling)
        wait.metric = METRIC_POLLING_WAIT;
    wait.call = first->call;
    wait.cause = true_point(detector->analysis, wait.cause);
    wait.is_traced = wait_states[wait.metric].rule == RULE_IN_STEP &&
                     longest->link->time <= detector->call->leave;
    wait.is_ordered = is_ordered(detector->analysis, longest->link);
    wait.is_encounter =
        !is_point(detector->analysis, first) &&
        (wait.is_traced || wait_states[wait.metric].delay == METRIC_DELAY_LATECOMER);
    struct location *location = detector->location;
    uint32_t path = detector->call->path;
    *instr_vec_add(&location->waits) = wait;

    if (kind == LINK_TASK && wait.metric != METRIC_TASK_WAIT) {
        /* The scan has charged all idling between tasks in a barrier. This part now has a cause. */
        withdraw(location, METRIC_DELAY_UNEXPLAINED, path,
                 counted(detector, detector->call->enter, wait.ticks));
    } else if (wait.metric == METRIC_POLLING_WAIT) {
        /* The wait may include the polling loop, whose time stays with the caller. */
        location_add(location, wait.metric, path,
                     withdraw(location, METRIC_POLLING, path,
                              counted(detector, detector->call->enter, wait.ticks)));
    } else {
        wait.ticks -= charged;
        add_severity(detector, &wait, longest->link->time);
    }
}

static void detect_location(void *context, size_t index)
{
    const struct analysis *analysis = context;
    struct location *location = &analysis->locations[index];
    struct detector detector = {.analysis = analysis, .location = location, .index = index};
    const struct link *links = location->links.items;
    bulk_expect(&location->waits, location->links.count);
    for (size_t i = 0; i < location->links.count;) {
        const struct link *first = &links[i];
        uint32_t call = first->call;
        detector.call = &location->calls.items[call];
        detector.traits = traits_of(analysis, location, detector.call->path);
        detector.longest.wait.ticks = detector.longest_send.wait.ticks = detector.last_transfer = 0;
        detector.further.wait.ticks = 0;
        for (; i < location->links.count && links[i].call == call; i++) {
            if (links[i].kind == LINK_MEETING)
                examine_meeting(&detector, &links[i]);
            else
                examine_pair(&detector, &links[i]);
        }
        charge(&detector, first, links[i - 1].kind);
    }
    if (analysis_estimates(analysis))
        estimate_waits(analysis, index);
}

void detect_waits(struct analysis *analysis)
{
    analysis_run_locations(analysis, detect_location, analysis);
}
