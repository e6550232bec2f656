/* The state of the scan, shared by the files of this folder. */
#pragma once

#include "analyzer/scan/scan.h"
#include "trace/read/decode.h"

/** One execution of a parallel region, as its master saw it. */
struct team {
    instr_ticks fork, join;
    uint32_t master, path;                 /* the forking location, and its path there */
    uint32_t first_meeting, meeting_count; /* positions in the series' `meetings` */
    bool is_over, is_joined;               /* a trace can end without the join */
};

/** The teams that had one set of members, in order. */
struct team_series {
    INSTR_VEC(struct team) teams;
    INSTR_VEC(uint32_t) meetings;
    uint64_t ended; /* with those in gaps */
};

/** A team that the location is in. */
struct membership {
    uint32_t comm, series, team; /* `team` is NONE if no fork was found */
    uint32_t path;               /* of the parallel region; NONE until it is entered */
    uint32_t meetings;           /* attended so far */
    uint64_t number;             /* among the teams of the series */
    instr_ticks barrier_mark;    /* the present barrier's total time when it was entered */
    bool is_master, has_company;
};

/** A completion whose request this thread did not start. */
struct stray_completion {
    struct instr_event event;
    struct point done;
    uint32_t gap; /* the last one before, as a call; or 0 */
};

/** The later end of a handoff between threads. */
struct thread_event {
    uint64_t key;
    struct point at;
    uint32_t kind; /* enum wait_kind */
};

/** From MPI_Win_start to MPI_Win_complete. */
struct window_epoch {
    uint32_t window, start; /* the call of MPI_Win_start */
    uint32_t thread;
    struct instr_map last_transfer; /* by target process: a call */
};

/** A call path of failed polls, or of visits that were folded with them. */
struct folded {
    uint32_t path;
    uint64_t polls;
    instr_ticks ticks; /* while they are gathered into a call */
};

/** What the records in a REGION_MPI_MEETING have told of it. */
struct meeting_hints {
    uint32_t comm;
    bool has_comm, is_of_file, has_request;
    uint64_t request;
};

/** The open POSIX or stdio call. */
struct io_visit {
    instr_ticks enter;
    struct file_use use;      /* its file is NONE until a record names it */
    enum instr_metric metric; /* for the bytes of the operation that has begun, or METRIC_NONE */
};

/** Samples of a script, taken before the location's call with that index. */
struct sighting {
    uint32_t call, host, function; /* the last two are paths */
    uint64_t count;
};

struct gap_visit {
    bool is_open;
    bool is_closing;  /* its first events, which leave what was open */
    bool is_resuming; /* it has ended inside a call */
    uint32_t path;    /* that a call would have had */
    bool is_outside;  /* of the part */
    size_t first_sighting;
};

/* Any more time was not sampled, and stays with its host. */
enum { FEWEST_SAMPLES_A_SECOND = 20 };

struct reading {
    uint64_t value;
    bool is_taken;
};

struct process_scan {
    struct analysis *analysis;
    struct process *process;
    uint32_t index, first_location, location_count;
    struct scanner *scanners;
    struct instr_progress *progress;

    struct instr_map route_of_peer, remote_group_of_comm;
    INSTR_VEC(struct stray_completion) strays;
    INSTR_VEC(struct window_epoch) epochs;
    struct instr_map target_of_request; /* of unfinished transfers under a lock */

    struct instr_map series_of_comm;
    struct instr_map origins, team_of_number, meeting_of_number; /* only where there may be gaps */
    INSTR_VEC(struct team_series) series;
    struct instr_map releases, creations, endings; /* by key: a packed point */
    INSTR_VEC(struct thread_event) takeovers;      /* acquisitions and joins */
    INSTR_VEC(struct point) task_idlings;
};

/** Reads one location. It stops at the start of a team or thread whose creator is not yet read. */
struct scanner {
    /* For every event. */
    struct instr_decoder decoder;
    instr_ticks now; /* time up to here has been charged */
    instr_ticks next_stack_time, next_edge;
    struct location *location;
    /* The `path` of a level takes the time while that is on top. Its `anchor` is the parent of the
     * regions that are entered from there. */
    struct instr_stack stack;
    INSTR_VEC(uint32_t) pending;

    struct process_scan *scan;
    struct analysis *analysis;
    uint32_t index, thread;
    enum { SCANNER_NEW, SCANNER_BLOCKED, SCANNER_DONE } state;
    struct instr_event blocked_at;
    instr_ticks first_time;
    uint32_t open_call_depth; /* of the stack while the last call is open; 0 if it is closed */

    struct edges *edges; /* NULL if all time counts */
    bool is_outside;
    struct gap_visit gap;
    uint64_t times; /* the records that the event at hand stands for */

    struct instr_map requests, io_requests, open_window_locks;
    INSTR_VEC(struct folded) folded; /* since the last call */
    struct point collective_start;
    instr_ticks collective_begin, collective_end;
    size_t ending_arrival; /* 1 + the arrival that ended in the open call, or 0 */
    struct meeting_hints hints;
    struct io_visit io;
    uint32_t latest_file;           /* 1 + the communicator of the latest file that it used, or 0 */
    struct instr_map drained_sends; /* by communicator, or NONE: the sends before its last flush */
    uint32_t open_sessions;         /* MPI_Init's counts as one */
    bool has_met_at_init, has_met_at_finalize;
    struct reading *readings; /* by counter */
    INSTR_VEC(struct sighting) sightings;
    instr_stack_samples stacks; /* until the end, each has a glimpse whose path is its host */

    struct instr_map teams_begun, grafts;
    INSTR_VEC(struct membership) memberships;
    struct membership ended_team; /* on a master, between the team's end and the join */
    bool is_forking, is_joining;
    instr_ticks fork_time;
    INSTR_VEC(uint32_t) task_marks; /* calls at which tasks were created or ended */
};

static inline struct instr_level *scanner_top(const struct scanner *scanner)
{
    return &instr_vec_last(&scanner->stack);
}

static inline uint64_t point_pack(struct point point)
{
    return (uint64_t)point.location << 32 | point.call;
}

static inline struct point point_unpack(uint64_t packed)
{
    return (struct point){packed >> 32, (uint32_t)packed};
}

/* stack.c: call paths, time and calls. */

static inline void scanner_add_pending(struct scanner *scanner, uint32_t id, instr_ticks ticks)
{
    struct path *path = &scanner->location->paths.items[id];
    if (!path->is_pending) {
        path->is_pending = true;
        path->first = path->first || path->last ? path->first : scanner->now;
        instr_vec_push(&scanner->pending, id);
    }
    path->pending += ticks;
    path->last = scanner->now + ticks;
}

/** Gives the time up to `time`, which is not before `now`, to `path`. */
static inline void scanner_charge_to(struct scanner *scanner, uint32_t path, instr_ticks time)
{
    instr_lane_advance(&scanner->location->lane, time, path);
    scanner_add_pending(scanner, path, time - scanner->now);
    scanner->now = time;
}

static inline void scanner_charge(struct scanner *scanner, instr_ticks time)
{
    scanner_charge_to(scanner, scanner_top(scanner)->path, time);
}

static inline uint32_t scanner_child(struct scanner *scanner, uint32_t parent, uint32_t region,
                                     uint32_t site)
{
    return paths_child(&scanner->location->paths, scanner->analysis->traits, parent, region, site);
}

/** This location's id for a path of another location of the process. */
uint32_t scanner_graft(struct scanner *scanner, uint32_t location, uint32_t path);

/** Opens a call in `path` that began at `now`, and returns its index. */
uint32_t scanner_open_call(struct scanner *scanner, uint32_t path);
void scanner_close_call(struct scanner *scanner, instr_ticks time);

/** Moves the pending time into the profile, and into no slice. */
void scanner_drop_pending(struct scanner *scanner);

/** A whole call in the top frame, from `now` to `time`. */
struct point scanner_span(struct scanner *scanner, instr_ticks time);

/** A call of zero length at `time`. */
struct point scanner_instant(struct scanner *scanner, instr_ticks time);

/** Notes folded visits of `path`, with their number if they are failed polls. */
void scanner_add_folded(struct scanner *scanner, uint32_t path, uint64_t polls);

/** The call that holds a record at `time`: that of the open MPI region, else an instant. */
struct point scanner_holder(struct scanner *scanner, instr_ticks time);

/** Drops the frames above `depth`, and reports any region among them as unbalanced. */
void scanner_unwind(struct scanner *scanner, uint32_t depth);

void scanner_count(struct scanner *scanner, uint32_t column, double value);
void scanner_fault(struct scanner *scanner, enum fault_kind kind, uint32_t detail);
void scanner_skip(struct scanner *scanner, unsigned record_kind);

/** Gives up on the trace, because it has more than `limit` of `what`. */
void scanner_refuse(struct scanner *scanner, const char *what, int limit);
void scanner_report_damage(struct scanner *scanner, const char *text);

/* samples.c */

/** Follows the Enter of a REGION_SAMPLES, whose call path is `path`. */
void scan_samples_enter(struct scanner *scanner, const struct instr_event *event, uint32_t path);

/** After the last call: gives the functions that were sampled their time. Frees the sightings. */
void scan_samples_share(struct scanner *scanner);

/* stacks.c */

void scan_stacks_begin(struct scanner *scanner);

/** Before an event at `time`, if that is after `next_stack_time`. */
void scan_stacks_until(struct scanner *scanner, instr_ticks time);

/** After the last call, and after a script's samples. Frees the stacks. */
void scan_stacks_share(struct scanner *scanner);

/* edges.c */

void scan_edges_begin(struct scanner *scanner);

/** Before an event that is not earlier than `next_edge`. */
void scan_edges_until(struct scanner *scanner, const struct instr_event *event);

/** Before a gap, which counts only if no edge lies in it. */
void scan_edges_at_gap(struct scanner *scanner, const struct instr_event *event, instr_ticks end);

/** After the last call: takes off all sums that came outside the chosen spans. */
void scan_edges_finish(struct scanner *scanner);

/** How much of a stretch lies within them. */
double scan_share(const struct scanner *scanner, instr_ticks from, instr_ticks to);

/* gaps.c */

/** Follows a MEASUREMENT_ON_OFF, unless it is not that of a gap. */
bool scan_gap_edge(struct scanner *scanner, const struct instr_event *event);

/** Has `handle` follow an event in a gap. */
void scan_gap_event(struct scanner *scanner, const struct instr_event *event,
                    void (*handle)(struct scanner *, const struct instr_event *));

/** Ends the open one, if any. */
void scan_gap_end(struct scanner *scanner, instr_ticks time);

/** After scan_stacks_share(). */
void scan_gaps_scale_samples(struct scanner *scanner);

/** The creator's call path at the start of a team or thread, as a packed point; or NULL. */
static inline uint64_t *scan_origin(struct scanner *scanner, const struct instr_event *event,
                                    bool creates)
{
    uint64_t origin = 0;
    if (!scanner->analysis->may_have_gaps)
        return NULL;
    instr_event_attribute(event, INSTR_ATTRIBUTE_ORIGIN, &origin);
    return creates ? instr_map_slot(&scanner->scan->origins, origin)
                   : instr_map_find(&scanner->scan->origins, origin);
}

/* events.c */

/** Reads on until the end, or until it is blocked. With `force` it goes on without the creator
 *  that it was blocked on. Returns whether it got any further. */
bool scanner_run(struct scanner *scanner, bool force);

/* The handlers of a family's records return false for a record that is not theirs. */

/* mpi.c */
bool scan_mpi_record(struct scanner *scanner, const struct instr_event *event);
void scan_mpi_leave(struct scanner *scanner, const struct instr_event *event);
void scan_adopt_strays(struct process_scan *scan);
struct route *scan_route(struct process_scan *scan, uint32_t peer);

static inline uint32_t scan_peer(struct process_scan *scan, uint32_t comm, uint32_t rank)
{
    return instr_trace_peer(scan->analysis->trace, scan->index, &scan->remote_group_of_comm, comm,
                            rank);
}

static inline struct operation scan_operation(const struct scanner *scanner, struct point at,
                                              unsigned kind)
{
    return (struct operation){.start = at.call,
                              .done = at.call,
                              .start_thread = scanner->thread,
                              .done_thread = scanner->thread,
                              .kind = kind,
                              .state = OPERATION_VOID};
}

/** Adds the arrival of a blocking collective that ends at `time`. */
struct arrival *scan_arrive(struct scanner *scanner, uint32_t series, enum wait_kind kind,
                            instr_ticks time);

/* io.c */

/** Whether a POSIX or stdio call that begins now lies in MPI or in another such call. Its time and
 *  bytes are then those of the outer one. */
bool scan_io_is_inner(const struct scanner *scanner);

/** Once its level is on the stack, and while it still is. The second is false for an inner one. */
void scan_io_enter(struct scanner *scanner, const struct instr_event *event);
bool scan_io_leave(struct scanner *scanner, instr_ticks time);

bool scan_io_record(struct scanner *scanner, const struct instr_event *event);

/* buffers.c */
void scan_flush_leave(struct scanner *scanner, const struct instr_event *event);

/** `request` is the void arrival that MPI_Buffer_iflush or its like began. */
void scan_flush_completion(struct scanner *scanner, const struct arrival *request);

/* order.c */
void scan_order_records(struct process_scan *scan);

/* rma.c */
bool scan_rma_record(struct scanner *scanner, const struct instr_event *event);
void scan_rma_finish(struct scanner *scanner);

/* unfinished.c */
bool scan_unfinished_record(struct scanner *scanner, const struct instr_event *event);

/** Whether sealing added this Leave. May move `time` back, as scan_outlived_team does. */
bool scan_unfinished_leave(struct scanner *scanner, const struct instr_event *event,
                           instr_ticks *time);

/* teams.c */
bool scan_team_is_ready(struct scanner *scanner, const struct instr_event *event);
bool scan_team_record(struct scanner *scanner, const struct instr_event *event);
void scan_parallel_enter(struct scanner *scanner, uint32_t path, instr_ticks time);
void scan_barrier_enter(struct scanner *scanner, uint32_t path);
void scan_barrier_leave(struct scanner *scanner, instr_ticks time);
void scan_teams_end(struct scanner *scanner);

/** A killed worker may never have heard that its team ended. Then moves `time` back to the join. */
bool scan_outlived_team(const struct scanner *scanner, instr_ticks *time);

/* tasks.c */
bool scan_task_record(struct scanner *scanner, const struct instr_event *event);

/** At the end of a stretch in a barrier or taskwait in which the thread ran no task. */
void scan_task_idling(struct scanner *scanner, instr_ticks time);
void scan_tasks_finish(struct process_scan *scan);

/* threads.c */
bool scan_thread_is_ready(struct scanner *scanner, const struct instr_event *event);
bool scan_thread_record(struct scanner *scanner, const struct instr_event *event);
void scan_threads_finish(struct process_scan *scan);

/* counters.c */
bool scan_counter_record(struct scanner *scanner, const struct instr_event *event);
void scan_additive_attributes(struct scanner *scanner, const struct instr_event *event);
