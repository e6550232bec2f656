/* Stage 2: pairs the records of different locations, and builds the dependence graph from them. */
#pragma once

#include "analyzer/model.h"

/** Runs the steps below. With `wants_repair`, times that contradict the graph are corrected. */
void match_all(struct analysis *analysis, bool wants_repair);

/** Gives each transfer its partner, in MPI's order. Returns how many were received before they
 *  were sent. */
uint64_t match_messages(struct analysis *analysis);

/** Hands the polls for a partition over to the call that made it ready. */
void match_partitions(struct analysis *analysis);

/** Gathers the arrivals of each meeting, and evaluates it as below. */
uint64_t match_meetings(struct analysis *analysis);

/** The index here of a spread meeting, or NONE if none of its members is held here. */
static inline uint32_t meeting_named(const struct analysis *analysis, struct meeting_name name)
{
    const struct sequence *sequence = &analysis->sequences.items[name.sequence];
    return name.ordinal < sequence->meetings.count ? sequence->meetings.items[name.ordinal] : NONE;
}

/** Loops over the processes that may hold members of a spread meeting. */
#define each_meeting_holder(holder, analysis, meeting)                                    \
    for (int holder = (analysis)->sequences.items[(meeting)->name.sequence].first_holder; \
         holder <= (analysis)->sequences.items[(meeting)->name.sequence].last_holder; holder++)

/** Works out who waited for whom in each meeting. Returns how many members left before the one
 *  that they needed had entered. */
uint64_t evaluate_meetings(struct analysis *analysis);

/** Adds a handoff for each one-sided lock that had to wait for another. */
void match_window_locks(struct analysis *analysis);

/** Adds a handoff for each one-sided call that waited for its target to call MPI. */
void match_targets(struct analysis *analysis);

/** The call with which a held process came back into MPI and let the `origin`'s call end. Its
 *  location is NONE if the times show none. */
struct point target_return(const struct analysis *analysis, struct moment origin, uint32_t process);

/** Adds a handoff for each member of a meeting that waited for one which it did not have to. */
void match_latecomers(struct analysis *analysis);

/** Takes those that add_handoff() has got to the processes that they lead to. */
void deliver_handoffs(struct analysis *analysis);

/** A new array of the times of the calls in `analysis->far`. */
struct moment *far_times(const struct analysis *analysis);

/** Fills each location's `links`. A provisional set leaves out those that are guessed from times
 *  on different clocks; the final one consumes the transfers. */
void build_links(struct analysis *analysis, bool is_final);

/** Fills `analysis->order`. A cycle, which only a faulty trace has, is cut at some call. */
void order_calls(struct analysis *analysis);

/** Moves times forward until no call ends before one that it depends on began. */
void repair_clocks(struct analysis *analysis);

/* Reading the graph. */

static inline const struct member *member_of(const struct analysis *analysis,
                                             const struct meeting *meeting, uint32_t index)
{
    return &analysis->members.items[meeting->first_member + index];
}

static inline struct arrival *arrival_of(const struct analysis *analysis, uint32_t location,
                                         uint32_t index)
{
    return &process_of(analysis, location)->arrivals.items[index];
}

/** Of a near point. `far` is from far_times(), or NULL for a point that is held here. */
static inline struct moment moment_at(const struct analysis *analysis, const struct moment *far,
                                      struct point near)
{
    if (far && !holds_location(analysis, near.location))
        return far[near.call];
    return (struct moment){call_at(analysis, near)->enter, call_at(analysis, near)->leave};
}

static inline instr_ticks arrival_end(const struct arrival *arrival, const struct call *done)
{
    return ticks_max(done->enter, ticks_between(arrival->end_lead, done->leave));
}

/** Both are true points, which any process may hold. */
static inline void add_handoff(struct analysis *analysis, struct point to, struct point from,
                               enum wait_kind kind)
{
    instr_vec_push(&analysis->found, (struct handoff){to, from, kind});
}

/** Where the failed polls that lead up to a call begin, or else that call. */
static inline uint32_t first_poll(const struct analysis *analysis, struct point done)
{
    while (done.call > 0 && call_at(analysis, done)[-1].is_polling)
        done.call--;
    return done.call;
}

static inline const struct region_traits *traits_at(const struct analysis *analysis,
                                                    struct point at)
{
    return traits_of(analysis, &analysis->locations[at.location], call_at(analysis, at)->path);
}

/** Where a member began to wait in a call. Only a request can have been polled for. */
static inline struct point waiting_since(const struct analysis *analysis, struct point at)
{
    if (traits_at(analysis, at)->time_class == METRIC_MPI_P2P)
        at.call = first_poll(analysis, at);
    return at;
}

/** A call that may have waited, with the failed polls before it. */
struct blocked {
    struct point at;
    instr_ticks since, leave;
};

static inline struct blocked blocked_at(const struct analysis *analysis, struct point at)
{
    const struct call *call = call_at(analysis, at);
    bool follows_polls = at.call > 0 && call[-1].is_polling;
    return (struct blocked){
        at, (follows_polls ? call_at(analysis, waiting_since(analysis, at)) : call)->enter,
        call->leave};
}

/** Whether the times show that it waited for the `late` call to begin. A call that merely takes
 * long is overtaken by others too, but theirs then take as long. */
static inline bool awaited_latecomer(const struct analysis *analysis, struct blocked call,
                                     struct moment late)
{
    instr_ticks waited = ticks_between(call.since, late.enter);
    return late.enter <= call.leave && waited >= shortest_wait(analysis) &&
           waited > late.leave - late.enter;
}

/** What a link makes its call wait for: one call, all members of a meeting, or nothing. */
struct dependence {
    struct point point; /* a near one; `location` is NONE if it is not one call */
    uint32_t meeting;   /* NONE if it is not a whole meeting */
    bool is_strict;     /* MPI itself guarantees it, whatever the clocks say */
};

static inline struct dependence link_dependence(const struct analysis *analysis,
                                                const struct link *link)
{
    struct dependence dependence = {{NONE, 0}, NONE, false};
    if (link->kind != LINK_MEETING) {
        if (!(kind_flags[link->kind] & ONLY_INFORMS))
            dependence.point = (struct point){link->location, link->other};
        dependence.is_strict = kind_flags[link->kind] & IS_STRICT;
        return dependence;
    }
    const struct arrival *arrival = arrival_of(analysis, link->location, link->other);
    const struct meeting *meeting = &analysis->meetings.items[arrival->meeting];
    dependence.is_strict = kind_flags[meeting->kind] & IS_STRICT;
    if (arrival->cause.location == NONE)
        return dependence;
    if (meeting->binds_all)
        dependence.meeting = arrival->meeting;
    else if (dependence.is_strict || meeting->kind == MEETING_FORK)
        dependence.point = arrival->cause;
    return dependence;
}

/** What the order puts before a link's call: its dependence, or else a member that it waited for.
 */
static inline struct dependence link_precedence(const struct analysis *analysis,
                                                const struct link *link)
{
    struct dependence dependence = link_dependence(analysis, link);
    if (link->kind == LINK_MEETING && dependence.meeting == NONE &&
        dependence.point.location == NONE &&
        link->time <= call_at(analysis, (struct point){link->location, link->call})->leave)
        dependence.point = arrival_of(analysis, link->location, link->other)->cause;
    return dependence;
}

/** gaps.c: sets `has_gaps`, and voids what cannot be matched for them. Comes first. */
void match_gaps(struct analysis *analysis);
