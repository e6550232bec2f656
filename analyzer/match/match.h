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

/** Gathers the arrivals of each meeting. */
void match_meetings(struct analysis *analysis);

/** Works out who waited for whom in each meeting. Returns how many members left before the one
 *  that they needed had entered. */
uint64_t evaluate_meetings(struct analysis *analysis);

/** Adds a handoff for each one-sided lock that had to wait for another. */
void match_window_locks(struct analysis *analysis);

/** Adds a handoff for each one-sided call that waited for its target to call MPI. */
void match_targets(struct analysis *analysis);

/** The call with which `process` came back into MPI and let call `at` end. Its location is NONE if
 *  the times show none. */
struct point target_return(const struct analysis *analysis, struct point at, uint32_t process);

/** Adds a handoff for each member of a meeting that waited for one which it did not have to. */
void match_latecomers(struct analysis *analysis);

/** Adds the handoffs of neighbourhood collectives. Returns false for one whose neighbours the trace
 *  does not list. `lists` is from neighbor_lists, for the caller to free. */
struct instr_map neighbor_lists(const struct instr_trace *trace);
bool match_neighbors(struct analysis *analysis, const struct instr_map *lists,
                     const struct meeting *meeting);

/** Fills each location's `links`. A provisional set leaves out those that are guessed from times
 *  on different clocks; the final one consumes the transfers. */
void build_links(struct analysis *analysis, bool is_final);

/** Fills `analysis->order`. A cycle, which only a faulty trace has, is cut at some link. */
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

/** When a member's operation began. */
static inline instr_ticks member_begin(const struct analysis *analysis, const struct member *member)
{
    const struct call *call = call_at(analysis, member->start);
    uint32_t lag = arrival_of(analysis, member->start.location, member->arrival)->begin_lag;
    return ticks_min(call->enter + lag, call->leave);
}

static inline instr_ticks arrival_end(const struct arrival *arrival, const struct call *done)
{
    return ticks_max(done->enter, ticks_between(arrival->end_lead, done->leave));
}

/** One member, with its times at hand. */
struct attendee {
    struct arrival *arrival;
    struct point start, done;
    instr_ticks enter, leave; /* of the starting and of the completing call */
    instr_ticks begin, end;   /* of the operation */
};

static inline struct attendee attendee_of(const struct analysis *analysis,
                                          const struct meeting *meeting, uint32_t index)
{
    const struct member *member = member_of(analysis, meeting, index);
    struct arrival *arrival = arrival_of(analysis, member->start.location, member->arrival);
    uint32_t first = member->start.location - arrival->op.start_thread;
    struct point at = operation_done(arrival->op, first);
    const struct call *done = call_at(analysis, at);
    return (struct attendee){arrival,
                             member->start,
                             at,
                             call_at(analysis, member->start)->enter,
                             done->leave,
                             member_begin(analysis, member),
                             arrival_end(arrival, done)};
}

/** The member on the process of `master`, a location from a group; or NONE. */
uint32_t find_member(const struct analysis *analysis, const struct meeting *meeting,
                     uint32_t master);

static inline void add_handoff(struct analysis *analysis, struct point to, struct point from,
                               enum wait_kind kind)
{
    instr_vec_push(&process_of(analysis, to.location)->handoffs, (struct handoff){to, from, kind});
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

/** Whether the times show that call `at`, with the polls before it, waited for `other` to begin. */
bool awaited_latecomer(const struct analysis *analysis, struct point at, struct point other);

/** What a link makes its call wait for: one call, all members of a meeting, or nothing. */
struct dependence {
    struct point point; /* `location` is NONE if it is not one call */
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
    if (arrival->cause == NONE)
        return dependence;
    if (meeting->binds_all)
        dependence.meeting = arrival->meeting;
    else if (dependence.is_strict || meeting->kind == MEETING_FORK)
        dependence.point = member_of(analysis, meeting, arrival->cause)->start;
    return dependence;
}

/** gaps.c: sets `has_gaps`, and voids what cannot be matched for them. Comes first. */
void match_gaps(struct analysis *analysis);
