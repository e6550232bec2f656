/* The dependence graph, and the records that it is made from.
 *
 * Function events are never kept. A location is a row of CALLS, the moments at which it deals with
 * other locations, and between them SLICES, which say how long it spent in each call path. LINKS
 * say which calls could not end before others began. Calls and links form the dependence graph
 * behind clock repair, wait states, the critical path, delay costs and what-if replay. */
#pragma once

#include "analyzer/waits.h"
#include "result/paths.h"

/* Limits. docs/analyzer.md states them. */
enum {
    MAX_STACK_DEPTH = 1 << 24,
    MAX_THREADS = 1 << 13, /* in one process */
    MAX_LOCATIONS = 1 << 24,
    MAX_RECORDS = 1 << 30, /* calls or slices on one location; messages of one process */
};

static inline instr_ticks ticks_min(instr_ticks a, instr_ticks b)
{
    return a < b ? a : b;
}

static inline instr_ticks ticks_max(instr_ticks a, instr_ticks b)
{
    return a > b ? a : b;
}

/** `to` - `from`, or 0 if that would be negative. */
static inline instr_ticks ticks_between(instr_ticks from, instr_ticks to)
{
    return to > from ? to - from : 0;
}

struct span {
    instr_ticks begin, end;
    double weight;
};

/** In order of time, and without overlap. */
typedef INSTR_VEC(struct span) span_list;

static inline instr_ticks span_overlap(struct span span, instr_ticks from, instr_ticks to)
{
    return ticks_between(ticks_max(span.begin, from), ticks_min(span.end, to));
}

/* The dependence graph. */

/** In records and links, a call that another process holds has a number in `analysis->far` for its
 *  `call`. Such a point is NEAR, and any other TRUE. */
struct point {
    uint32_t location, call;
};

struct moment {
    instr_ticks enter, leave;
};

/** Calls do not overlap. A location's first and last are of zero length and mark its extent. */
struct call {
    instr_ticks enter, leave;
    uint32_t path : 27;
    uint32_t is_censored : 1; /* a partner lies in a gap */
    uint32_t is_gap : 1;      /* a stretch between windows, of which the trace has only sums */
    uint32_t is_cut : 1; /* it only divides the slices at an edge of the part, or began in a gap */
    uint32_t is_polling : 1;    /* the failed polls of one path before the next other call */
    uint32_t starts_thread : 1; /* its one link says when it starts; the time before was idle */
    uint32_t slices_end;        /* the slices since the previous call end here */
};

/* Longer times take several slices. The spare bits let clock repair stretch one. */
#define SLICE_LIMIT ((instr_ticks)1 << 38)

struct slice {
    uint64_t path : 24;
    uint64_t ticks : 40;
};

/** By call-stack samples, each slice of one mixture spent this share of its time in `path`, which
 *  lies below the slice's own. See result/stacks.h. */
struct ingredient {
    uint32_t mixture, path;
    double share;
};

/** A call-stack sample in the slices that lead up to `call`. */
struct glimpse {
    uint32_t call, path, site;
    float ticks; /* that it stands for */
};

/** `call` depends on call `other` on `location`. It carries the partner's time, so that detection
 *  and replay read no other location's calls. Packed, since a long trace has many. */
struct __attribute__((packed, aligned(4))) link {
    instr_ticks time; /* the partner's enter, or its leave for a kind that counts AT_LEAVE */
    uint32_t call;
    uint32_t location : 32 - KIND_BITS;
    uint32_t kind : KIND_BITS;
    uint32_t other; /* for LINK_MEETING, an arrival of this location's own process */
};
_Static_assert(MAX_LOCATIONS <= 1 << (32 - KIND_BITS), "a link cannot name every location");

/** A link that is known before matching. */
struct handoff {
    struct point to, from;
    uint32_t kind;
};

/** At most one for each call. It starts at the call's enter. */
struct wait {
    instr_ticks ticks;
    uint32_t call;
    struct point cause; /* a true point */
    uint16_t metric;
    bool is_traced : 1;    /* the critical path and delay costs follow it; others pass for work */
    bool is_ordered : 1;   /* `analysis->order` has its cause first, unless the call was let go */
    bool is_encounter : 1; /* it put the two in step, and no meeting did */
};

/* Records to be matched. */

/** The calls that started and completed an operation, on threads of one process. */
struct operation {
    uint32_t start;
    uint32_t done : 30;
    uint32_t state : 2; /* enum operation_state */
    uint32_t start_thread : 13;
    uint32_t done_thread : 13;
    uint32_t kind : KIND_BITS; /* of a transfer a link's, and of an arrival a meeting's */
};

enum operation_state {
    OPERATION_VOID, /* cancelled, or not yet known well enough to be matched */
    OPERATION_UNMATCHED,
    OPERATION_MATCHED,
};

/** One end of a message, or of a one-sided synchronisation between two ranks. One of the kind
 *  LINK_POLL stands for a partition that was made ready or found, and stays void. */
struct transfer {
    struct operation op;
    union {
        uint32_t peer; /* a process */
        uint32_t next; /* sends, after the scan: the next one on its route */
    };
    union {
        struct {
            uint32_t series, tag;
        };
        struct point partner; /* once matched: the call that started the other end */
    };
};

/** One end of a message in full, which is kept only on request. */
struct message_end {
    struct operation op;
    uint32_t peer, comm, tag; /* `peer` is a process */
    uint32_t location;
    instr_ticks time;
    uint64_t bytes;
};

typedef INSTR_VEC(struct message_end) message_ends;

/** What is kept of a send that no finished call received. */
struct unmatched_send {
    uint32_t peer, series, tag;
};

/** All that one process sent to another. */
struct route {
    uint32_t peer, first_send;
    uint64_t messages, bytes;
};

static inline bool is_team_meeting(enum wait_kind kind)
{
    return kind_flags[kind] & IS_TEAM;
}

/** One location's part in a meeting: a collective, a fork or a barrier. */
struct arrival {
    struct operation op;
    uint32_t series;
    uint32_t meeting;   /* until matched: a team's number in the process, or a sequence */
    struct point cause; /* the start of the member that it had to wait for; or on location NONE */
    uint32_t cause_lag; /* from there to the begin of that member's operation */
    uint32_t begin_lag, end_lead; /* the operation's own ends, within the call */
    bool sends, receives, is_root, is_nonblocking;
};

struct member {
    struct point start;
    uint32_t arrival; /* in the location's process */
};

/** The same on all processes of the analysis. */
struct meeting_name {
    uint32_t sequence, ordinal;
};

/** Each process has those in which it holds a member, and lists only those members. */
struct meeting {
    instr_ticks last_enter;
    instr_ticks settled; /* time after this is completion */
    uint32_t first_member, held, size;
    uint32_t series;
    struct meeting_name name; /* of a SPREAD one, whose sequence has several holders */
    uint8_t kind;
    bool binds_all : 1; /* a member with a cause depends on every member */
    bool is_point : 1;  /* all members were in step here, so delays are counted from it */
    bool is_spread : 1;
    bool holds_first : 1; /* its first member is here */
};

/** The meetings that match in order. */
struct sequence {
    INSTR_VEC(uint32_t) meetings; /* by ordinal */
    int first_holder, last_holder;
};

/** A passive-target epoch. */
struct window_lock {
    struct point lock, unlock;
    uint32_t window, target; /* a process, or NONE for all */
    bool is_exclusive;
};

/** A call in such an epoch that may have needed another process. */
struct window_access {
    struct point at;
    uint32_t target;
};

/* The order of the calls. */

/** The calls of one location from `begin` to before `end`. */
struct stretch {
    uint32_t location, begin, end;
};

/** Tells another process that a call has been entered; or all that have a meeting, that those
 *  members have which are held here. */
struct notice {
    struct point at;
    uint32_t holder; /* NONE for a meeting */
    uint32_t number; /* of the point in that holder's `far`, or of the meeting */
};

/** How many of each it has. */
struct round {
    uint32_t stretches, notices;
};

/** Visits every call after those that it depends on. After each ROUND, the processes exchange the
 *  notices that have become due. */
struct order {
    INSTR_VEC(struct stretch) stretches;
    INSTR_VEC(struct notice) notices;
    INSTR_VEC(struct round) rounds;
    struct instr_map let_go; /* the calls whose links are ignored, since they closed a cycle */
};
