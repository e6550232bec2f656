/* Turns a thread's events into windows and gaps: see docs/formats/trace.md.
 *
 * Events in a window pass unchanged. The others are added up in a tree, which is written as a GAP
 * when the next window begins. What the sieve writes it can read again, with a thinner plan. */
#pragma once

#include "trace/windows/plan.h"
#include "trace/windows/stream.h"

/** What the sieve must know of a region. */
enum instr_region_class {
    INSTR_CLASS_PLAIN = 1,
    INSTR_CLASS_OPENMP,
    INSTR_CLASS_BARRIER, /* of OpenMP */
    INSTR_CLASS_IO,      /* a window does not end inside this or the next two */
    INSTR_CLASS_CALL,    /* of MPI */
    INSTR_CLASS_PINNED,  /* the start or end of MPI, which always gets a window */
};

enum instr_region_class instr_region_class(const char *name, uint32_t paradigm, uint32_t role);

/** Something that is open: a visit, a fork, a team, a task or a thread. */
struct instr_scope {
    uint32_t node,
        anchor;       /* in a gap: that takes the time, and that is the parent of what follows */
    uint32_t id;      /* of the region or communicator */
    uint32_t variant; /* the call site + 1; for a fork its region + 1; for a task its creator */
    uint8_t kind;     /* of the record that opened it */
    uint8_t paradigm;
    bool is_joining;
    uint32_t number; /* a visit's file + 1, a fork's threads, a task's generation */
    uint64_t origin; /* of a team or thread */
    uint64_t mark;   /* of a team: `barriers` as it began. Of a thread: its sequence number */
};

/** The sums of all like scopes or records below one parent. Node 0 is the root. */
struct instr_gap_node {
    uint64_t key, ticks, count, poll_ticks;
    uint32_t parent, first_child, last_child, next;
    struct instr_scope scope; /* its kind is 0 for a record */
    struct instr_record record;
    struct instr_attribute amount; /* on a Leave: a sum, or with the id of COMM a meeting */
};

struct instr_sieve {
    /* The caller sets these, and zeros in the rest. */
    struct instr_plan plan;
    struct instr_sink *sink;
    enum instr_region_class (*class_of)(void *context, uint32_t region);
    void *context;

    int error;
    uint64_t gap_bytes; /* of all that the sink has got */

    uint64_t now, edge; /* up to which time is accounted for; from which the plan must be asked */
    bool has_begun, is_in_gap, is_reading_gap;
    uint64_t gap_begin, barriers;
    struct instr_record io; /* a blocking operation that has begun in the gap; or of kind 0 */

    struct instr_scope *scopes; /* the first stands for none */
    size_t depth, scope_room;
    struct instr_scope *closed; /* those that were open as the gap began */
    size_t closed_count, closed_room;
    struct instr_gap_node *nodes;
    size_t node_count, node_room;
    uint32_t *table; /* of nodes, by key */
    size_t table_size;
    uint8_t *classes; /* by region */
    size_t class_room;

    uint32_t counter_set, counter_count;
    uint64_t counters[INSTR_MAX_COUNTERS], counters_before[INSTR_MAX_COUNTERS]; /* now; the gap */
    uint64_t *increases; /* by node and counter */
    size_t increase_room;
};

/** Returns 0 or an errno value, after which the sieve is good only to be freed. */
int instr_sieve_feed(struct instr_sieve *sieve, struct instr_stream stream);

/** Writes the gap that is open, if any, as if a window began now. Changes nothing. */
void instr_gap_write(const struct instr_sieve *sieve, struct instr_sink *sink);

/** Leaves it as the caller had set it up. */
void instr_sieve_free(struct instr_sieve *sieve);
