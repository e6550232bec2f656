/* The loop over one location's events, with Enter and Leave. */
#include "analyzer/scan/scanner.h"
#include "trace/format/polls.h"

enum {
    EVENTS_PER_BATCH = 1 << 14,
    DEEPEST_BOOKMARK = 2 * MAX_PATH_DEPTH,
};

static inline void push_frame(struct scanner *scanner, uint32_t region, uint32_t path)
{
    *instr_vec_add(&scanner->stack) = (struct instr_level){region, path, path};
}

static void unfold_polls(struct scanner *scanner, const struct instr_event *event, uint32_t path)
{
    struct location *location = scanner->location;
    struct instr_polls polls;
    if (!instr_unfold_polls(event->attributes, event->attribute_count,
                            &location->paths.items[path].visits,
                            &location->paths.items[scanner_top(scanner)->path].pending, &polls))
        return;
    scanner_add_pending(scanner, path, polls.ticks);
    bool are_polls = traits_of(scanner->analysis, location, path)->time_class == METRIC_MPI_P2P;
    if (are_polls)
        location_add(location, METRIC_POLLING, path, (double)polls.ticks);
    if (polls.count > 0 && !scanner->gap.is_open)
        scanner_add_folded(scanner, path, are_polls ? polls.count : 0);
}

static void enter(struct scanner *scanner, const struct instr_event *event)
{
    uint32_t region = event->record.region;
    enum region_kind kind = scanner->analysis->traits[region].kind;
    if (kind == REGION_THROTTLED || (kind == REGION_IO && scan_io_is_inner(scanner))) {
        /* All stays with the caller, so no time is charged yet. */
        struct instr_level caller = *scanner_top(scanner);
        instr_vec_push(&scanner->stack, (struct instr_level){region, caller.path, caller.anchor});
        scan_additive_attributes(scanner, event);
        return;
    }

    uint64_t site = NONE;
    instr_event_attribute(event, INSTR_ATTRIBUTE_CALLSITE, &site);
    uint32_t path = scanner_child(scanner, scanner_top(scanner)->anchor, region, (uint32_t)site);
    if (kind == REGION_CALLER) {
        scanner_charge(scanner, event->time);
        uint32_t outside = scanner_top(scanner)->path;
        instr_vec_push(&scanner->stack, (struct instr_level){region, outside, path});
        return;
    }
    if (kind == REGION_SAMPLES) {
        scan_samples_enter(scanner, event, path);
        return;
    }
    if (kind == REGION_PARALLEL)
        scan_parallel_enter(scanner, path, event->time);
    scanner_charge(scanner, event->time);
    scanner->location->paths.items[path].visits++;
    if (event->attribute_count > 0)
        unfold_polls(scanner, event, path);
    push_frame(scanner, region, path);

    if (event->attribute_count > 0)
        scan_additive_attributes(scanner, event);
    if (kind == REGION_IO)
        scan_io_enter(scanner, event);
    if (kind == REGION_OMP_BARRIER)
        scan_barrier_enter(scanner, path);
    if (kind == REGION_MPI_INIT || kind == REGION_MPI_FINALIZE || kind == REGION_MPI_MEETING)
        scanner_holder(scanner, event->time);
}

static void leave(struct scanner *scanner, const struct instr_event *event)
{
    uint32_t region = event->record.region;
    size_t depth = instr_stack_find(&scanner->stack, region);
    if (depth == 0) {
        scanner_fault(scanner, FAULT_UNBALANCED, region);
        return;
    }
    if (depth < scanner->stack.count) {
        scanner_charge(scanner, event->time);
        scanner_unwind(scanner, depth);
    }

    enum region_kind kind = scanner->analysis->traits[region].kind;
    instr_ticks time = event->time;
    if (kind == REGION_IO && !scan_io_leave(scanner, time))
        kind = REGION_THROTTLED;
    bool is_finished = true;
    if (event->attribute_count > 0) {
        scan_additive_attributes(scanner, event);
        is_finished = !scan_unfinished_leave(scanner, event, &time);
    }
    if (kind == REGION_OMP_BARRIER)
        scan_barrier_leave(scanner, time);
    else if (kind == REGION_OMP_TASKWAIT)
        scan_task_idling(scanner, time);
    else if (is_finished && is_thread(scanner->analysis, scanner->index) &&
             (!scanner->gap.is_open ||
              instr_event_attribute(event, INSTR_ATTRIBUTE_COMM, &(uint64_t){0})))
        scan_mpi_leave(scanner, event);

    if (scanner->open_call_depth == scanner->stack.count)
        scanner_close_call(scanner, time);
    else if (kind != REGION_THROTTLED)
        scanner_charge(scanner, time);
    scanner->gap.is_resuming = false;
    scanner->stack.count--;
}

/* Records that follow may carry earlier times. They are moved to the flush's end. */
static void flush(struct scanner *scanner, const struct instr_event *event)
{
    const struct instr_level *top = scanner_top(scanner);
    if (top->region != NONE && scanner->analysis->traits[top->region].kind == REGION_MPI)
        scanner_holder(scanner, event->time);
    scanner_charge(scanner, event->time);
    const struct path *root = &scanner->location->paths.items[PATH_ROOT];
    /* After main(), it would give every call path a new root. */
    if (top->path == PATH_OUTSIDE ||
        (top->path == PATH_ROOT && !root->visits && !root->time && !root->pending))
        return;
    uint32_t path =
        scanner_child(scanner, top->anchor, scanner->analysis->trace->region_count, NONE);
    scanner->location->paths.items[path].visits += scanner->times;
    scanner_charge_to(scanner, path, ticks_max(event->time, event->record.stop_time));
}

static bool other_record(struct scanner *scanner, const struct instr_event *event)
{
    switch (event->record.kind) {
    case INSTR_RECORD_BUFFER_FLUSH:
        flush(scanner, event);
        return true;
    case INSTR_RECORD_PROGRAM_BEGIN:
        scanner->location->facts.program = event->record.string;
        scanner->location->paths.items[PATH_ROOT].visits++;
        return true;
    case INSTR_RECORD_PROGRAM_END:
        scanner_charge(scanner, event->time);
        return true;
    case INSTR_RECORD_MEASUREMENT_ON_OFF:
        if (!scan_gap_edge(scanner, event) && event->record.operation == INSTR_RECORDING_OFF)
            scanner_fault(scanner, FAULT_RECORDING_OFF, NONE);
        return true;
    default:
        return false;
    }
}

static bool is_blocked(struct scanner *scanner, const struct instr_event *event)
{
    const struct instr_record *record = &event->record;
    if (scanner->analysis->trace->is_eztrace && record->comm == NONE)
        return false;
    if (record->kind == INSTR_RECORD_THREAD_TEAM_BEGIN)
        return !scan_team_is_ready(scanner, event);
    return record->kind == INSTR_RECORD_THREAD_BEGIN && !scan_thread_is_ready(scanner, event);
}

/* EZTrace ends a team before it leaves the parallel region. */
static void leave_eztrace_team(struct scanner *scanner, const struct instr_event *event)
{
    leave(scanner, event);
    struct instr_event end = {.time = event->time, .record.kind = INSTR_RECORD_THREAD_TEAM_END};
    scan_team_record(scanner, &end);
}

/* Under OMPT it names no team. Nearly all of a barrier is waiting, for whomever. */
static void count_teamless_barrier(struct scanner *scanner, const struct instr_event *event)
{
    if (scanner->memberships.count > 0 || scanner_top(scanner)->region != event->record.region)
        return;
    enum instr_metric where = scanner->analysis->traits[event->record.region].waits_as;
    double ticks = (double)(event->time - scanner->now);
    scanner_count(scanner, wait_metric(MEETING_TEAM_BARRIER, where), ticks);
    scanner_count(scanner, METRIC_DELAY_UNEXPLAINED, ticks);
}

/* Returns whether that is all that the event needs. */
static bool handle_eztrace(struct scanner *scanner, const struct instr_event *event)
{
    const struct instr_record *record = &event->record;
    if (record->kind != INSTR_RECORD_ENTER && record->kind != INSTR_RECORD_LEAVE)
        return record->kind == INSTR_RECORD_THREAD_TEAM_END ||
               (record->kind == INSTR_RECORD_THREAD_TEAM_BEGIN && record->comm == NONE);
    enum region_kind kind = scanner->analysis->traits[record->region].kind;
    if (record->kind == INSTR_RECORD_LEAVE && kind == REGION_PARALLEL) {
        leave_eztrace_team(scanner, event);
        return true;
    }
    if (record->kind == INSTR_RECORD_LEAVE && kind == REGION_OMP_BARRIER)
        count_teamless_barrier(scanner, event);
    return kind == REGION_UNNESTED;
}

static void dispatch(struct scanner *scanner, const struct instr_event *event)
{
    if (scanner->analysis->trace->is_eztrace && handle_eztrace(scanner, event))
        return;
    if (event->record.kind == INSTR_RECORD_ENTER) {
        enter(scanner, event);
    } else if (event->record.kind == INSTR_RECORD_LEAVE) {
        leave(scanner, event);
    } else {
        bool is_known = is_thread(scanner->analysis, scanner->index) &&
                        ((event->attribute_count > 0 && scan_unfinished_record(scanner, event)) ||
                         scan_io_record(scanner, event) || scan_mpi_record(scanner, event) ||
                         scan_counter_record(scanner, event) || scan_team_record(scanner, event) ||
                         scan_task_record(scanner, event) || scan_thread_record(scanner, event) ||
                         scan_rma_record(scanner, event) || other_record(scanner, event));
        if (!is_known)
            scanner_skip(scanner, event->record.kind);
    }
}

static void handle(struct scanner *scanner, const struct instr_event *event)
{
    if (scanner->gap.is_open)
        scan_gap_event(scanner, event, dispatch);
    else
        dispatch(scanner, event);
}

/* Nearly all events of a large trace take this way. */
static inline bool handle_function(struct scanner *scanner, const struct instr_event *event,
                                   const struct region_traits *traits)
{
    unsigned kind = event->record.kind;
    if ((kind | 1) != INSTR_RECORD_LEAVE || event->attribute_count > 0)
        return false;
    uint32_t region = event->record.region;
    if (traits[region].kind > (kind == INSTR_RECORD_ENTER ? REGION_MPI : REGION_PLAIN))
        return false;

    const struct instr_level *top = scanner_top(scanner);
    if (kind == INSTR_RECORD_ENTER) {
        scanner_charge_to(scanner, top->path, event->time);
        uint32_t path = scanner_child(scanner, top->anchor, region, NONE);
        scanner->location->paths.items[path].visits++;
        push_frame(scanner, region, path);
        return true;
    }
    if (top->region != region)
        return false;
    scanner_charge_to(scanner, top->path, event->time);
    scanner->stack.count--;
    return true;
}

/* And most of the rest this one: the Leave of an MPI call that held a message. */
static inline bool handle_call_end(struct scanner *scanner, const struct instr_event *event,
                                   const struct region_traits *traits)
{
    if (event->record.kind != INSTR_RECORD_LEAVE || event->attribute_count > 0 ||
        scanner->open_call_depth != scanner->stack.count || scanner->ending_arrival ||
        scanner_top(scanner)->region != event->record.region ||
        traits[event->record.region].kind != REGION_MPI ||
        traits[event->record.region].drains_buffer)
        return false;
    scanner_close_call(scanner, event->time);
    scanner->stack.count--;
    return true;
}

/* Sealing takes the extent of a run from its events, on a clock that goes on between runs. Other
 * tools may declare anything. */
static bool is_of_this_run(const struct instr_trace *trace, instr_ticks time)
{
    instr_ticks outside =
        ticks_between(time, trace->begin) + ticks_between(trace->begin + trace->length, time);
    return trace->version == 0 || outside <= trace->ticks_per_second / 1000;
}

/* Takes the time of the first event. Returns false if the file is not to be read. */
static bool start_clock(struct scanner *scanner, instr_ticks time)
{
    if (!is_of_this_run(scanner->analysis->trace, time)) {
        struct instr_error err;
        instr_fail(&err, instr_decoder_path(&scanner->decoder), 0,
                   "its events begin outside this run, so it is damaged or from another run");
        scanner_report_damage(scanner, err.text);
        return false;
    }
    scanner->first_time = time;
    scanner->now = is_master(scanner->analysis, scanner->index) ? time : 0;
    instr_lane_advance(&scanner->location->lane, scanner->now, PATH_OUTSIDE);
    return true;
}

enum batch_end { BATCH_FULL, BATCH_BLOCKED, BATCH_LAST };

static enum batch_end read_batch(struct scanner *scanner, unsigned limit)
{
    const struct region_traits *traits = scanner->analysis->traits;
    struct instr_event event;
    struct instr_error err;
    enum batch_end end = BATCH_FULL;
    unsigned count = 0;
    while (count < limit) {
        int rc = instr_decoder_next(&scanner->decoder, &event, &err);
        if (rc <= 0) {
            if (rc < 0)
                scanner_report_damage(scanner, err.text);
            end = BATCH_LAST;
            break;
        }
        if (__builtin_expect(limit == 1, 0) && !start_clock(scanner, event.time))
            return BATCH_LAST;
        count++;
        event.time = ticks_max(event.time, scanner->now);
        if (__builtin_expect(event.time >= scanner->next_edge, 0) && scanner->edges)
            scan_edges_until(scanner, &event);
        if (__builtin_expect(event.time > scanner->next_stack_time, 0))
            scan_stacks_until(scanner, event.time);
        if (!scanner->gap.is_open && handle_function(scanner, &event, traits))
            continue;
        if (handle_call_end(scanner, &event, traits))
            continue;
        if (is_blocked(scanner, &event)) {
            scanner->blocked_at = event;
            end = BATCH_BLOCKED;
            break;
        }
        handle(scanner, &event);
    }
    scanner->location->facts.events += count;
    instr_progress_advance(scanner->scan->progress, count);
    return end;
}

static void begin(struct scanner *scanner)
{
    struct location *location = scanner->location;
    location->facts.program = NONE;
    instr_vec_push(&location->calls, (struct call){0});
    scan_stacks_begin(scanner);
    scan_edges_begin(scanner);

    /* A master computes even outside all regions. Other locations are then idle. */
    uint32_t outside = is_master(scanner->analysis, scanner->index) ? PATH_ROOT : PATH_OUTSIDE;
    instr_vec_push(&scanner->stack, (struct instr_level){NONE, outside, PATH_ROOT});
}

static void add_faults(struct scanner *scanner, enum fault_kind kind, uint64_t count,
                       uint32_t detail)
{
    if (count == 0)
        return;
    scanner_fault(scanner, kind, detail);
    scanner->scan->process->facts.faults[kind].count += count - 1;
}

/* A caller has a visit for each call below it. */
static void count_callers(struct scanner *scanner)
{
    const struct analysis *analysis = scanner->analysis;
    struct paths *paths = &scanner->location->paths;
    for (size_t i = paths->count; i-- > PATH_ROOT + 1;) {
        struct path *path = &paths->items[i], *parent = &paths->items[path->parent];
        if (instr_trace_is_caller(analysis->trace, parent->region) &&
            path->region < analysis->trace->region_count)
            parent->visits += path->visits;
    }
}

static void finish(struct scanner *scanner)
{
    scan_gap_end(scanner, scanner->now);
    scan_teams_end(scanner);
    scan_rma_finish(scanner);
    scanner_unwind(scanner, 1);
    scanner_span(scanner, scanner->now);
    scan_edges_finish(scanner);
    count_callers(scanner);
    scan_samples_share(scanner);
    scan_stacks_share(scanner);
    scan_gaps_scale_samples(scanner);
    struct call *calls = scanner->location->calls.items;
    calls[0].enter = calls[0].leave = ticks_min(scanner->first_time, calls[1].enter);

    add_faults(scanner, FAULT_UNDEFINED, scanner->decoder.undefined_references, NONE);
    add_faults(scanner, FAULT_BACKWARD_TIME, scanner->decoder.backward_steps, NONE);
    const struct paths *paths = &scanner->location->paths;
    add_faults(scanner, FAULT_TOO_DEEP, paths->too_deep, paths->first_too_deep);
    instr_decoder_close(&scanner->decoder);
    scanner->state = SCANNER_DONE;
}

static enum batch_end start_reading(struct scanner *scanner)
{
    begin(scanner);
    const struct instr_trace *trace = scanner->analysis->trace;
    struct instr_error err;
    if (instr_decoder_open(&scanner->decoder, trace, scanner->index, &err) == 0)
        return read_batch(scanner, 1);
    if (trace->processes[scanner->scan->index].ending != INSTR_ENDED_MISSING)
        scanner_report_damage(scanner, err.text);
    return BATCH_LAST;
}

static void add_bookmark(struct scanner *scanner)
{
    struct location *location = scanner->location;
    if (scanner->stack.count + scanner->stack.tasks.count > DEEPEST_BOOKMARK ||
        scanner->gap.is_open)
        return;
    instr_vec_push(&location->bookmarks,
                   {instr_decoder_tell(&scanner->decoder), location->marked_levels.count,
                    scanner->stack.count, location->marked_tasks.count,
                    scanner->stack.tasks.count});
    instr_vec_each (level, &scanner->stack)
        instr_vec_push(&location->marked_levels, *level);
    instr_vec_each (task, &scanner->stack.tasks)
        instr_vec_push(&location->marked_tasks, *task);
}

/* What has been read so far tells how large the arrays will be. */
static void expect_the_rest(struct scanner *scanner)
{
    struct location *location = scanner->location;
    struct process *process = scanner->scan->process;
    if (location->bookmarks.count != 1)
        return;
    double whole = 1.25 * (double)instr_decoder_size(&scanner->decoder) /
                   (double)instr_decoder_offset(&scanner->decoder);
    bulk_expect(&location->calls, whole * (double)location->calls.count);
    bulk_expect(&location->slices, whole * (double)location->slices.count);
    if (scanner->thread > 0)
        return;
    bulk_expect(&process->sends, whole * (double)process->sends.count);
    bulk_expect(&process->receives, whole * (double)process->receives.count);
    bulk_expect(&process->arrivals, whole * (double)process->arrivals.count);
}

bool scanner_run(struct scanner *scanner, bool force)
{
    enum batch_end end = BATCH_FULL;
    if (scanner->state == SCANNER_NEW)
        end = start_reading(scanner);
    else if (scanner->state == SCANNER_BLOCKED &&
             (force || !is_blocked(scanner, &scanner->blocked_at)))
        handle(scanner, &scanner->blocked_at);
    else
        return false;

    const struct process *process = scanner->scan->process;
    while (end == BATCH_FULL && !process->facts.is_refused) {
        end = read_batch(scanner, EVENTS_PER_BATCH);
        if (end == BATCH_FULL) {
            add_bookmark(scanner);
            expect_the_rest(scanner);
        }
        if (scanner->location->paths.is_full)
            scanner_refuse(scanner, "call paths on one thread", MAX_PATHS);
        if (scanner->stack.count > MAX_STACK_DEPTH)
            scanner_refuse(scanner, "open regions on one thread", MAX_STACK_DEPTH);
        if (process->sends.count + process->receives.count + process->arrivals.count > MAX_RECORDS)
            scanner_refuse(scanner, "messages and collectives in one process", MAX_RECORDS);
    }
    if (end == BATCH_BLOCKED && !process->facts.is_refused)
        scanner->state = SCANNER_BLOCKED;
    else
        finish(scanner);
    return true;
}
