/* What the analysis keeps of a trace, and what each stage adds to it.
 *
 * Locations and processes have the trace's indices. Under mpirun, each process of the analysis
 * HOLDS some of the trace's processes, and all run the same code: see share/share.h. */
#pragma once

#include "analyzer/graph.h"
#include "analyzer/memory.h"
#include "analyzer/timeline/lanes.h"
#include "trace/read/decode.h"
#include "trace/read/peers.h"
#include "trace/read/stack.h"
#include "trace/read/stacks.h"

/* Faults of the trace that the analysis worked around. */

enum fault_kind {
    FAULT_UNBALANCED, /* detail: a region */
    FAULT_UNDEFINED,  /* detail: a record's kind, or NONE */
    FAULT_BACKWARD_TIME,
    FAULT_UNMATCHED_SEND,     /* detail: the peer; extra: the tag */
    FAULT_UNMATCHED_RECEIVE,  /* likewise */
    FAULT_INCOMPLETE_MEETING, /* detail: a region */
    FAULT_ORPHAN_THREAD,
    FAULT_TOO_DEEP, /* detail: a region */
    FAULT_RECORDING_OFF,
    FAULT_COUNT,
};

/** The count, and the first case. */
struct fault {
    uint64_t count;
    uint32_t location, detail, extra;
};

/** The call in which a location stood when its process was killed. */
struct last_stand {
    uint32_t path;           /* PATH_OUTSIDE if it ended in order */
    uint32_t global, region; /* of that path */
    instr_ticks duration;
};

/** One of the things that this call was started for. It may have come about since. */
struct awaited {
    uint32_t kind;   /* enum instr_awaited */
    uint32_t series; /* NONE if unknown */
    uint32_t peer;   /* a process, or NONE */
    uint32_t tag;
};

/** A place from which a location's events can be read again. */
struct bookmark {
    struct instr_decoder_position position;
    uint32_t first_level, levels, first_task, tasks; /* the stack there, among those marked */
};

enum folded_kind { FOLDED_SENDS, FOLDED_RECEIVES, FOLDED_ARRIVALS };

/** Like records that a gap stands for. */
struct folded_records {
    instr_ticks time; /* at which the gap begins */
    uint64_t count;
    enum folded_kind kind;
    uint32_t peer, series;
    uint32_t detail; /* the class of a tag, or a meeting's sequence */
};

static inline struct folded_records folded_arrival(const struct arrival *arrival)
{
    bool has_sequence = kind_flags[arrival->op.kind] & BY_TIMES;
    return (struct folded_records){
        .kind = FOLDED_ARRIVALS,
        .series = arrival->series,
        .detail = has_sequence ? arrival->meeting << KIND_BITS | arrival->op.kind : 0};
}

/** How far the windows tell of the waiting in one path of a location. */
struct estimate {
    double weighed, waited; /* the ticks of its waits with their weights; as fitted to its time */
    double factor;          /* from the one to the other */
    double doubt;           /* in ticks, either way */
    double seen;            /* of its calls, those that lie in windows */
    bool is_unseen;         /* those are too few */
};

/** The calls of one path that a gap stands for. */
struct missed_calls {
    uint32_t gap, path;
    uint64_t count;
};

/** From `time` on, clock repair had added about `shift`. */
struct clock_step {
    instr_ticks time, shift;
};

struct location {
    /* From the scan. Of a location that another process holds, only the facts and the master of
     * `paths` are known, and every list is empty. */
    struct location_facts {
        uint64_t events;
        uint32_t call_count;
        uint32_t workers;                  /* the locations whose master this is */
        uint32_t init_call, finalize_call; /* 0 if there is none */
        uint32_t program;                  /* the string of its ProgramBegin, or NONE */
        uint32_t mixture_count;            /* with number 0, which is empty; or 0 */
        struct last_stand stand;
    } facts;
    struct paths paths;
    INSTR_VEC(struct call) calls;
    INSTR_VEC(struct slice) slices;
    INSTR_VEC(uint32_t) mixture_of_slice; /* empty without mixtures */
    INSTR_VEC(struct ingredient) ingredients;
    INSTR_VEC(struct glimpse) glimpses;
    INSTR_VEC(uint32_t) gaps;              /* calls */
    INSTR_VEC(struct estimate) estimates;  /* by path; empty without gaps */
    INSTR_VEC(struct missed_calls) missed; /* by gap */
    struct instr_lane lane;
    INSTR_VEC(struct bookmark) bookmarks;
    INSTR_VEC(struct instr_level) marked_levels;
    INSTR_VEC(struct instr_stacked_task) marked_tasks;
    INSTR_VEC(struct awaited) awaited; /* in its last stand */

    /* From later stages; in order of time. */
    INSTR_VEC(struct link) links;
    INSTR_VEC(struct wait) waits;
    INSTR_VEC(struct clock_step) clock_steps;
};

struct skipped_records {
    uint32_t kind;
    uint64_t count;
};

struct process {
    struct process_facts {
        uint32_t team_meetings;
        bool polls_partitions, has_damaged_stacks;
        bool is_refused; /* past a limit; `damage` says which */
        struct fault faults[FAULT_COUNT];
    } facts;
    INSTR_VEC(char) damage; /* why its events could not be read to the end, as a string */
    INSTR_VEC(struct transfer) sends, receives; /* in the order in which MPI matches them */
    message_ends sent, received;    /* likewise; with `keeps_messages`, and without the cancelled */
    INSTR_VEC(struct route) routes; /* by peer */
    INSTR_VEC(struct arrival) arrivals;
    INSTR_VEC(struct folded_records) folded;
    INSTR_VEC(struct handoff) handoffs;
    INSTR_VEC(struct window_lock) window_locks;
    INSTR_VEC(struct window_access) accesses;
    INSTR_VEC(struct window_lock) held_locks; /* asked for and never released; without calls */
    INSTR_VEC(struct skipped_records) skipped;
    INSTR_VEC(struct unmatched_send) unmatched_sends; /* from the matching */
    span_list chosen, counted; /* the part's time; and that with the weights of any windows */
};

/** What is analysed, if that is not simply the whole trace: see part.h. */
struct part {
    bool is_chosen;     /* it is less than the run */
    bool is_timed;      /* the processes' `chosen` spans say what */
    bool has_spans;     /* their `counted` ones do */
    struct span extent; /* from the latest begin of those spans to the latest end */
    bool *holds;        /* by path of the united tree; NULL for all */
    const char *whose;  /* "the steps'", where the findings are to say so; or NULL */
    /* Of a chosen one: its length, that between MPI_Init and MPI_Finalize, and that outside them.
     */
    double ticks, work, without_start;
};

/** What this process of the analysis holds. */
struct share {
    const struct exchange *exchange; /* may be NULL */
    uint32_t *bounds;                /* process k holds those of the trace from bounds[k] on */
    uint32_t first_process, end_process;
    struct cube_band band; /* their locations */
};

struct analysis {
    const struct instr_trace *trace;
    struct share share;
    unsigned jobs;
    bool keeps_messages;             /* may be set before the scan */
    bool has_only_totals;            /* as a profile has: no calls, and nothing that needs them */
    struct instr_stacks stacks;      /* may be opened before the scan */
    struct instr_error stacks_fault; /* why that failed, or "" */
    struct region_traits *traits;    /* by region */
    uint32_t thread_count, master_count; /* among the locations */

    bool may_have_gaps, has_gaps; /* as the trace says; as the scan has found */
    struct windows_seen {
        size_t count;
        double seen, hidden; /* ticks of what is analysed: in all threads' windows, and not */
        double left_out;     /* of a part: its ticks in gaps that reach beyond it */
    } windows;
    struct part part;
    struct process *processes;
    struct location *locations;
    struct paths **paths; /* those of each location */
    call_tree tree;
    struct programs programs;
    const char *program; /* the name of the whole job */
    char **labels; /* by region, for those that ran: the name in a sentence. No two are alike */
    INSTR_VEC(struct meeting) meetings;
    INSTR_VEC(struct member) members;
    INSTR_VEC(struct sequence) sequences;
    INSTR_VEC(struct point) far;     /* the true points behind near ones */
    INSTR_VEC(struct handoff) found; /* with true points, and not yet with their holders */
    struct order order;

    /* Of all processes, after matching. */
    struct fault faults[FAULT_COUNT];
    bool has_damaged_stacks;

    instr_ticks begin, end;
    instr_ticks work_begin, work_end;        /* the same without MPI_Init and MPI_Finalize */
    instr_ticks before_init, after_finalize; /* the most on one location */
    uint64_t clock_violations;
    uint64_t mispairings;      /* the same in a trace that says that it lacks messages */
    instr_ticks largest_shift; /* by clock repair; 0 if there was none */
    INSTR_VEC(struct instr_path_segment) critical_path;
};

/** Returns NULL, with `err` filled, for a trace past the limits. `trace` must outlive it.
 *  `exchange` may be NULL, and has no more processes than the trace. */
struct analysis *analysis_new(const struct instr_trace *trace, unsigned jobs,
                              const struct exchange *exchange, struct instr_error *err);
void analysis_free(struct analysis *analysis);

/** Frees what the scan kept of one process, which no later stage can use then. */
void analysis_forget(struct analysis *analysis, uint32_t process);

/** The name of a node of the united tree: its region's, or the program's for a root without one. */
const char *analysis_path_name(const struct analysis *analysis, uint32_t path);

/** Fills `labels`, once the tree is united. */
void analysis_label_regions(struct analysis *analysis);

/** The short form of analysis_path_name(). */
const char *analysis_path_label(const struct analysis *analysis, uint32_t path);

/** The most threads, the master among them, that served one master's teams. */
uint32_t analysis_largest_pool(const struct analysis *analysis);

/** The extent of the run as the trace declares it, which is known before the scan. */
struct instr_run_span analysis_declared_span(const struct analysis *analysis);

void process_fault(struct process *process, enum fault_kind kind, uint32_t location,
                   uint32_t detail, uint32_t extra);

#define each_held_location(index, analysis) cube_each_location (index, (analysis)->share.band)

#define each_held_process(index, analysis)                                                        \
    for (uint32_t index = (analysis)->share.first_process; index < (analysis)->share.end_process; \
         index++)

static inline bool is_shared(const struct analysis *analysis)
{
    return exchange_is_shared(analysis->share.exchange);
}

static inline bool holds_location(const struct analysis *analysis, uint32_t location)
{
    return location - analysis->share.band.first < analysis->share.band.count;
}

static inline bool holds_process(const struct analysis *analysis, uint32_t process)
{
    return process >= analysis->share.first_process && process < analysis->share.end_process;
}

/* holding.c */

/** The caller frees its `bounds`. */
struct share share_of_trace(const struct instr_trace *trace, const struct exchange *exchange);

int holder_of_process(const struct analysis *analysis, uint32_t process);

static inline int holder_of(const struct analysis *analysis, uint32_t location)
{
    return holder_of_process(analysis, analysis->trace->locations[location].process);
}

/** Gives all what the holder of `location` has there. */
static inline void analysis_learn(const struct analysis *analysis, uint32_t location, void *bytes,
                                  size_t size)
{
    exchange_broadcast(analysis->share.exchange, holder_of(analysis, location), bytes, size);
}

/** Calls `work` with the index of each held location, or process, on the analysis's threads. */
void analysis_run_locations(const struct analysis *analysis,
                            void (*work)(void *context, size_t index), void *context);
void analysis_run_processes(const struct analysis *analysis,
                            void (*work)(void *context, size_t index), void *context);

/** The threads for stages that run side by side. Each has arrays of its own, and may talk to the
 *  other processes. */
static inline unsigned analysis_talking_jobs(const struct analysis *analysis)
{
    return is_shared(analysis) || memory_is_short() ? 1 : analysis->jobs;
}

/** Each call adds to `analysis->far`, unless the point is held here or on location NONE. */
struct point near_point(struct analysis *analysis, struct point point);

static inline struct point true_point(const struct analysis *analysis, struct point near)
{
    return holds_location(analysis, near.location) || near.location == NONE
               ? near
               : analysis->far.items[near.call];
}

static inline uint64_t point_key(struct point point)
{
    return ((uint64_t)point.location + 1) << 32 | point.call;
}

static inline bool is_let_go(const struct analysis *analysis, struct point at)
{
    return analysis->order.let_go.count > 0 &&
           instr_map_find(&analysis->order.let_go, point_key(at));
}

void order_free(struct order *order);

static inline double *location_column(struct location *location, uint32_t column)
{
    return paths_column(&location->paths, column);
}

static inline void location_add(struct location *location, uint32_t column, uint32_t path,
                                double value)
{
    location_column(location, column)[path] += value;
}

static inline double location_value(const struct location *location, uint32_t column, uint32_t path)
{
    return location->paths.columns[column] ? location->paths.columns[column][path] : 0;
}

/** The first of the slices that lead up to `call`. They end at its `slices_end`. */
static inline uint32_t slices_begin(const struct location *location, uint32_t call)
{
    return call > 0 ? location->calls.items[call - 1].slices_end : 0;
}

/** A new array by mixture: by how much a value that is given by path of the united tree differs, on
 *  average over such a slice, from that of the slice's own path. NULL without mixtures. */
double *location_blend(const struct location *location, const double *by_path);

static inline double blend_at(const struct location *location, const double *blend, uint32_t slice)
{
    return blend ? blend[location->mixture_of_slice.items[slice]] : 0;
}

/** How many of its first `limit` calls the location had entered by `time`. */
static inline uint32_t calls_entered_by(const struct location *location, uint32_t limit,
                                        instr_ticks time)
{
    uint32_t low = 0, high = limit;
    while (low < high) {
        uint32_t middle = low + (high - low) / 2;
        if (location->calls.items[middle].enter <= time)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

static inline void location_prefetch_earlier(const struct location *location, uint32_t call)
{
    const struct call *at = &location->calls.items[call];
    prefetch_earlier(at);
    if (at->slices_end > 0)
        prefetch_earlier(&location->slices.items[at->slices_end]);
}

/** The index of the first wait at or after `call`. The search starts at `hint`. */
uint32_t location_search_wait(const struct location *location, uint32_t call, uint32_t hint);

/** The same, for callers that mostly move a step or two backwards. */
static inline uint32_t location_wait_index(const struct location *location, uint32_t call,
                                           uint32_t hint)
{
    const struct wait *waits = location->waits.items;
    if (hint == location->waits.count || waits[hint].call >= call) {
        for (int steps = 0; steps < 4; steps++, hint--) {
            if (hint == 0 || waits[hint - 1].call < call)
                return hint;
        }
    }
    return location_search_wait(location, call, hint);
}

/** About how much clock repair added to the times around `time`. */
instr_ticks location_shift_at(const struct location *location, instr_ticks time);

/** About the time in its events that clock repair made `time` of. */
instr_ticks location_event_time(const struct location *location, instr_ticks time);

/* Operations that match in order form a series: one for each communicator, then these. */

static inline uint32_t window_series(const struct instr_trace *trace, uint32_t window)
{
    return trace->comm_count + window;
}

/** MPI_Init and MPI_Finalize. It is the last series. */
static inline uint32_t world_series(const struct instr_trace *trace)
{
    return trace->comm_count + trace->window_count;
}

/** Whether a note of the measurement says that some messages are missing. */
bool trace_lacks_messages(const struct instr_trace *trace);

/** The number of processes or threads that take part. */
uint32_t series_size(const struct instr_trace *trace, uint32_t series);

static inline const struct call *call_at(const struct analysis *analysis, struct point point)
{
    return &analysis->locations[point.location].calls.items[point.call];
}

static inline struct process *process_of(const struct analysis *analysis, uint32_t location)
{
    return &analysis->processes[analysis->trace->locations[location].process];
}

static inline uint32_t rank_of(const struct analysis *analysis, uint32_t location)
{
    return analysis->trace->processes[analysis->trace->locations[location].process].rank;
}

static inline bool is_thread(const struct analysis *analysis, uint32_t location)
{
    return analysis->trace->locations[location].type == INSTR_LOCATION_THREAD;
}

static inline bool is_master(const struct analysis *analysis, uint32_t location)
{
    return is_thread(analysis, location) && analysis->trace->locations[location].thread == 0;
}

static inline const struct region_traits *region_traits_of(const struct analysis *analysis,
                                                           uint32_t region)
{
    return &analysis->traits[region == NONE ? analysis->trace->undefined_region : region];
}

static inline const struct region_traits *traits_of(const struct analysis *analysis,
                                                    const struct location *location, uint32_t path)
{
    return region_traits_of(analysis, location->paths.items[path].region);
}

/** `first` is the first location of the operation's process. */
static inline struct point operation_start(struct operation op, uint32_t first)
{
    return (struct point){first + op.start_thread, op.start};
}

static inline struct point operation_done(struct operation op, uint32_t first)
{
    return (struct point){first + op.done_thread, op.done};
}

/** Of those that only the times show. */
static inline instr_ticks shortest_wait(const struct analysis *analysis)
{
    return analysis->trace->ticks_per_second / 10000;
}

/** A process's folded records of one kind, in turn with the records that it has. */
struct folded_cursor {
    const struct analysis *analysis;
    uint32_t process;
    enum folded_kind kind;
    size_t next;
};

/** The next that precedes `op`, or with NULL the next of all. */
const struct folded_records *folded_before(struct folded_cursor *cursor,
                                           const struct operation *op);

/** Whether what is analysed has gaps. */
static inline bool analysis_estimates(const struct analysis *analysis)
{
    return analysis->windows.hidden > 0;
}

static inline bool path_can_wait(enum instr_metric time_class)
{
    return instr_catalog_within(time_class, METRIC_MPI_COMMUNICATION) ||
           instr_catalog_within(time_class, METRIC_MPI_SYNCHRONIZATION) ||
           time_class == METRIC_MPI_IO_COLLECTIVE || time_class == METRIC_MPI_MGMT_COMM ||
           instr_catalog_within(time_class, METRIC_OMP_SYNCHRONIZATION) ||
           instr_catalog_within(time_class, METRIC_PTHREAD_SYNCHRONIZATION);
}

/** The length of what is analysed. */
static inline double analysis_ticks(const struct analysis *analysis)
{
    return analysis->part.is_chosen ? analysis->part.ticks
                                    : (double)(analysis->end - analysis->begin);
}

/** The same between MPI_Init and MPI_Finalize. */
static inline double analysis_work(const struct analysis *analysis)
{
    return analysis->part.is_chosen
               ? analysis->part.work
               : (double)ticks_between(analysis->work_begin, analysis->work_end);
}

static inline double analysis_seconds(const struct analysis *analysis, double ticks)
{
    return ticks / (double)analysis->trace->ticks_per_second;
}
