/* Two locations were last in step at a meeting that both attended, or at their last encounter. The
 * waiter's side puts a QUERY, the cause's side gives a REPLY, and the waiter's concludes. */
#include "analyzer/explain/intervals.h"

#include "analyzer/explain/encounters.h"
#include "analyzer/match/match.h"
#include "common/mail.h"

/* The last meeting of so many different communicators or teams is remembered. */
enum { RECENT_MEETINGS = 8 };

struct recent {
    uint32_t meeting, call;
    struct meeting_name name; /* without a sequence if it is not spread */
};

struct history {
    uint32_t count;
    struct recent recent[RECENT_MEETINGS]; /* the latest first */
    uint32_t series[RECENT_MEETINGS];
};

/* On its way, the meetings since the encounter follow it. */
struct query {
    uint32_t waiter, wait;
    struct point cause;
    struct encounter encounter;
    instr_ticks
        since; /* when the wait began, if its rule asks; else when the waiter's window did */
    uint32_t rule, meetings;
};

struct reply {
    uint32_t waiter, wait;
    struct encounter calls;
    uint32_t meeting;   /* the waiter's; or NONE */
    uint32_t in_window; /* the cause's first call in the window that both have */
    instr_ticks window, leave, leave_in_window;
};

struct search {
    const struct analysis *analysis;
    visits *visits;
    struct opening **openings;
    struct inquiry *inquiry; /* NULL if all causes are held here */
};

static void note_meeting(struct history *history, uint32_t series, struct recent latest)
{
    uint32_t slot = 0;
    while (slot < history->count && history->series[slot] != series)
        slot++;
    if (slot == RECENT_MEETINGS)
        slot--;
    else if (slot == history->count)
        history->count++;
    for (; slot > 0; slot--) {
        history->recent[slot] = history->recent[slot - 1];
        history->series[slot] = history->series[slot - 1];
    }
    history->recent[0] = latest;
    history->series[0] = series;
}

/* Members are in order of process, and a process has one unless the meeting is a team's. */
static uint32_t call_in_meeting(const struct analysis *analysis, const struct meeting *meeting,
                                uint32_t location)
{
    const struct member *members = member_of(analysis, meeting, 0);
    uint32_t guess = location - members[0].start.location;
    if (guess < meeting->held && members[guess].start.location == location)
        return members[guess].start.call;
    uint32_t low = 0, high = meeting->held;
    while (low < high) {
        uint32_t at = is_team_meeting(meeting->kind) ? low : low + (high - low) / 2;
        if (members[at].start.location == location)
            return members[at].start.call;
        if (at == low || members[at].start.location < location)
            low = at + 1;
        else
            high = at;
    }
    return NONE;
}

/* A thread that takes a lock again and again, and never has to queue, starves the others. */
static bool kept_retaking(const struct analysis *analysis, struct point cause, uint32_t since)
{
    enum { TWO_HOLDS = 4 }; /* calls */
    const struct location *holder = &analysis->locations[cause.location];
    if (cause.call - since < TWO_HOLDS)
        return false;
    uint32_t wait = location_search_wait(holder, since + 1, 0);
    return wait == holder->waits.count || holder->waits.items[wait].call >= cause.call;
}

/* When the last gap before a call ended, or 0. */
static instr_ticks window_begin(const struct analysis *analysis, struct point at)
{
    const struct location *location = &analysis->locations[at.location];
    size_t count = location->gaps.count;
    while (count > 0 && location->gaps.items[count - 1] >= at.call)
        count--;
    return count > 0 ? location->calls.items[location->gaps.items[count - 1]].leave : 0;
}

/* A lock is kept by what its holder does, whatever the waiter did before. */
static bool is_about_holding(enum wait_rule rule)
{
    return rule == RULE_WHILE_HELD || rule == RULE_SINCE_WAIT;
}

/* `is_far` says that the meetings' indices are another holder's. */
static inline struct reply reply_to(const struct analysis *analysis, const struct query *query,
                                    const struct recent *meetings, bool is_far)
{
    struct point cause = query->cause;
    const struct call *calls = analysis->locations[cause.location].calls.items;
    struct reply reply = {query->waiter, query->wait, query->encounter, .meeting = NONE};
    if (is_about_holding(query->rule)) {
        reply.calls.other = call_before(analysis, cause, query->since);
        if (query->rule == RULE_WHILE_HELD && cause.call > 0 &&
            !kept_retaking(analysis, cause, reply.calls.other))
            reply.calls.other = cause.call - 1;
    } else if (analysis->has_gaps) {
        reply.window = ticks_max(query->since, window_begin(analysis, cause));
        reply.in_window = call_before(analysis, cause, reply.window);
        reply.leave_in_window = calls[reply.in_window].leave;
    }
    for (uint32_t i = 0; i < query->meetings && reply.meeting == NONE; i++) {
        uint32_t index = !is_far ? meetings[i].meeting
                         : meetings[i].name.sequence == NONE
                             ? NONE
                             : meeting_named(analysis, meetings[i].name);
        uint32_t other = index == NONE ? NONE
                                       : call_in_meeting(analysis, &analysis->meetings.items[index],
                                                         cause.location);
        if (other < cause.call) {
            reply.calls = (struct encounter){meetings[i].call, other};
            reply.meeting = meetings[i].meeting;
        }
    }
    if (reply.meeting == NONE || analysis->has_gaps)
        reply.leave = calls[reply.calls.other].leave;
    return reply;
}

/* Only what both sides have in their windows can be compared. */
static inline void conclude(const struct search *search, struct reply reply)
{
    const struct analysis *analysis = search->analysis;
    const struct location *location = &analysis->locations[reply.waiter];
    const struct wait *wait = &location->waits.items[reply.wait];
    if (analysis->has_gaps && !is_about_holding(wait_states[wait->metric].rule)) {
        uint32_t own =
            call_before(analysis, (struct point){reply.waiter, wait->call}, reply.window);
        if (own > reply.calls.own) {
            reply.calls.own = own;
            reply.meeting = NONE;
        }
        if (reply.in_window > reply.calls.other) {
            reply.calls.other = reply.in_window;
            reply.leave = reply.leave_in_window;
            reply.meeting = NONE;
        }
    }
    search->openings[reply.waiter - analysis->share.band.first][reply.wait] =
        (struct opening){reply.meeting != NONE
                             ? analysis->meetings.items[reply.meeting].settled
                             : ticks_min(location->calls.items[reply.calls.own].leave, reply.leave),
                         reply.calls.own, reply.calls.other, reply.meeting != NONE};
}

static void answer_queries(struct inquiry *inquiry)
{
    const struct search *search = inquiry->context;
    const struct mail *mail = &inquiry->questions;
    for (size_t at = 0; at < mail->in.count;) {
        const struct query *query = (const struct query *)(mail->in.items + at);
        mail_post(&inquiry->answers, mail_sender(mail, query),
                  reply_to(search->analysis, query, (const struct recent *)(query + 1), true));
        at += sizeof *query + query->meetings * sizeof(struct recent);
    }
}

static void take_replies(struct inquiry *inquiry)
{
    mail_each (const struct reply, reply, &inquiry->answers)
        conclude(inquiry->context, *reply);
}

static void open_wait(const struct search *search, uint32_t index, uint32_t number,
                      struct acquaintances *acquaintances, const struct history *history)
{
    const struct analysis *analysis = search->analysis;
    const struct wait *wait = &analysis->locations[index].waits.items[number];
    struct point at = {index, wait->call};
    struct query query = {index, number, wait->cause, .rule = wait_states[wait->metric].rule};
    if (is_about_holding(query.rule)) {
        query.encounter.own = wait->call;
        query.since = call_at(analysis, at)->enter;
    } else {
        query.encounter = acquaintances_recall(acquaintances, wait->cause.location, wait->call);
        query.since = window_begin(analysis, at);
        while (query.meetings < history->count &&
               history->recent[query.meetings].call > query.encounter.own)
            query.meetings++;
    }
    if (!search->inquiry || holds_location(analysis, wait->cause.location)) {
        conclude(search, reply_to(analysis, &query, history->recent, false));
        return;
    }
    int holder = holder_of(analysis, wait->cause.location);
    mail_post(&search->inquiry->questions, holder, query);
    for (uint32_t i = 0; i < query.meetings; i++)
        mail_post(&search->inquiry->questions, holder,
                  (struct recent){history->recent[i].meeting, history->recent[i].call,
                                  history->recent[i].name});
    inquiry_go_on(search->inquiry);
}

/* Every wait has a link, so walking the links finds them all. */
static void open_location(void *context, size_t index)
{
    const struct search *search = context;
    const struct analysis *analysis = search->analysis;
    const struct location *location = &analysis->locations[index];
    visits *known = &search->visits[index - analysis->share.band.first];
    struct acquaintances acquaintances = acquaintances_new(known);
    struct history history = {0};
    const struct link *link = location->links.items;
    for (uint32_t next = 0; next < location->waits.count; link++) {
        const struct wait *wait = &location->waits.items[next];
        if (wait->call == link->call) {
            open_wait(search, index, next++, &acquaintances, &history);
            if (wait->is_encounter)
                acquaintances_note(&acquaintances, wait->call, wait->cause);
        }
        if (link->kind == LINK_THREAD_START)
            acquaintances_note(&acquaintances, link->call,
                               (struct point){link->location, link->other});
        if (link->kind != LINK_MEETING)
            continue;
        uint32_t number = arrival_of(analysis, index, link->other)->meeting;
        const struct meeting *meeting = &analysis->meetings.items[number];
        if (meeting->is_point)
            note_meeting(&history, meeting->series,
                         (struct recent){number, link->call,
                                         meeting->is_spread ? meeting->name
                                                            : (struct meeting_name){NONE, 0}});
    }
    acquaintances_free(&acquaintances);
    instr_vec_free(known);
}

struct opening **openings_find(const struct analysis *analysis)
{
    uint32_t count = analysis->share.band.count;
    const struct location *held = &analysis->locations[analysis->share.band.first];
    struct search search = {analysis, visits_find(analysis),
                            (struct opening **)instr_alloc(count, sizeof(struct opening *)), NULL};
    size_t waits = 0;
    for (uint32_t i = 0; i < count; i++)
        waits += held[i].waits.count;
    search.openings[0] = bulk_alloc(waits, sizeof(struct opening));
    for (uint32_t i = 1; i < count; i++)
        search.openings[i] = search.openings[i - 1] + held[i - 1].waits.count;

    if (is_shared(analysis)) {
        struct inquiry inquiry =
            inquiry_new(analysis->share.exchange, answer_queries, take_replies, &search);
        search.inquiry = &inquiry;
        each_held_location (i, analysis)
            open_location(&search, i);
        inquiry_finish(&inquiry);
    } else {
        analysis_run_locations(analysis, open_location, &search);
    }
    free(search.visits);
    return search.openings;
}

void openings_free(struct opening **openings)
{
    free(openings[0]);
    free((void *)openings);
}
