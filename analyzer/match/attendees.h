/* A meeting with the times of all its members at hand, wherever those are held. */
#pragma once

#include "analyzer/match/match.h"

/** One member. Its points are true ones. */
struct attendee {
    struct point start, done;
    instr_ticks enter, leave; /* of the starting and of the completing call */
    instr_ticks begin, end;   /* of the operation */
    uint32_t cause;           /* the member that it had to wait for, or NONE */
    uint8_t kind;
    bool sends, receives, is_root, is_nonblocking;

    /* Only `with_waiting`. A call's waiting begins with the failed polls that lead up to it. */
    instr_ticks start_leave, start_since;
    uint32_t awaited;     /* the location of the cause that was found before, or NONE */
    uint32_t first_poll;  /* of the completing call, or else that call */
    struct moment polled; /* that one's times */
};

struct gathering {
    struct meeting *meeting;
    struct attendee *members; /* in order of process */
    uint32_t size;
};

struct inspection {
    bool (*wants)(const struct analysis *analysis, const struct meeting *meeting); /* NULL: all */
    void (*inspect)(void *context, const struct gathering *gathering);
    void *context;
    /** If so, `inspect` runs on one thread. If not, it runs on many, and what it sets of the
     * meeting and of each member's cause is kept. */
    bool with_waiting;
};

/** Has each meeting inspected once, by one of the processes. */
void inspect_meetings(struct analysis *analysis, const struct inspection *inspection);

/** The member on the process of `master`, a location from a group; or NONE. */
uint32_t find_member(const struct instr_trace *trace, const struct gathering *gathering,
                     uint32_t master);

static inline struct blocked attendee_completion(const struct attendee *attendee)
{
    return (struct blocked){attendee->done, attendee->polled.enter, attendee->leave};
}

/** neighbors.c: adds the handoffs of a neighbourhood collective. Returns false if the trace does
 *  not list its neighbours. `lists` is from neighbor_lists, for the caller to free. */
struct instr_map neighbor_lists(const struct instr_trace *trace);
bool match_neighbors(struct analysis *analysis, const struct instr_map *lists,
                     const struct gathering *gathering);
