/* Records of messages, collectives and file I/O. */
#include "analyzer/scan/scanner.h"

enum request_kind { REQUEST_SEND, REQUEST_RECEIVE, REQUEST_COLLECTIVE };

/* Marks the id of a file operation among those of requests. */
#define IO_REQUEST ((uint64_t)1 << 63)

/* The calls on each file have an order of their own. Sequence 0 is the communicator's, and 1 is
 * for all its files in a trace that does not number them. */
enum { FIRST_FILE_SEQUENCE = 2 };

static inline void count_at(struct scanner *scanner, struct point at, enum instr_metric metric,
                            double value)
{
    uint32_t path = scanner->gap.is_open ? scanner_top(scanner)->path
                                         : scanner->location->calls.items[at.call].path;
    location_add(scanner->location, metric, path, value);
}

static inline void address(struct scanner *scanner, struct transfer *transfer,
                           const struct instr_record *record)
{
    transfer->peer = scan_peer(scanner->scan, record->comm, record->peer);
    transfer->series = record->comm;
    transfer->tag = record->tag;
    if (transfer->peer != NONE)
        transfer->op.state = OPERATION_UNMATCHED;
    else if (record->comm != NONE) /* which the decoder has counted */
        scanner_fault(scanner, FAULT_UNDEFINED, record->kind);
}

/* Until they are put in order, the ends have the indices of their transfers. */
static void keep_end(const struct scanner *scanner, message_ends *ends, size_t index,
                     const struct transfer *transfer, const struct instr_event *event)
{
    if (ends->count <= index)
        instr_vec_resize(ends, index + 1);
    ends->items[index] =
        (struct message_end){transfer->op,   transfer->peer, transfer->series,   transfer->tag,
                             scanner->index, event->time,    event->record.bytes};
}

struct route *scan_route(struct process_scan *scan, uint32_t peer)
{
    struct process *process = scan->process;
    const uint64_t *known = instr_map_find(&scan->route_of_peer, peer);
    if (known)
        return &process->routes.items[*known];
    *instr_map_slot(&scan->route_of_peer, peer) = process->routes.count;
    instr_vec_push(&process->routes, (struct route){.peer = peer, .first_send = NONE});
    return &instr_vec_last(&process->routes);
}

static void add_send(struct scanner *scanner, const struct instr_event *event)
{
    const struct instr_record *record = &event->record;
    struct point at = scanner_holder(scanner, event->time);
    struct transfer *send = instr_vec_add(&scanner->scan->process->sends);
    send->op = scan_operation(scanner, at, LINK_MESSAGE);
    address(scanner, send, record);
    struct process *process = scanner->scan->process;
    if (scanner->analysis->keeps_messages && !scanner->gap.is_open)
        keep_end(scanner, &process->sent, process->sends.count - 1, send, event);

    count_at(scanner, at, record->bytes ? METRIC_COMMS_SEND : METRIC_SYNCS_SEND,
             (double)scanner->times);
    count_at(scanner, at, METRIC_BYTES_SENT, (double)record->bytes);
    if (send->peer != NONE) {
        struct route *route = scan_route(scanner->scan, send->peer);
        route->messages += scanner->is_outside ? 0 : scanner->times;
        route->bytes += scanner->is_outside ? 0 : record->bytes;
    }
}

static inline uint32_t post_receive(struct scanner *scanner, struct point at, enum wait_kind kind)
{
    struct process *process = scanner->scan->process;
    *instr_vec_add(&process->receives) = (struct transfer){.op = scan_operation(scanner, at, kind)};
    return process->receives.count - 1;
}

static void complete_receive(struct scanner *scanner, uint32_t index, struct point at,
                             const struct instr_event *event)
{
    const struct instr_record *record = &event->record;
    struct transfer *receive = &scanner->scan->process->receives.items[index];
    receive->op.done = at.call;
    receive->op.done_thread = scanner->thread;
    address(scanner, receive, record);
    if (scanner->analysis->keeps_messages && !scanner->gap.is_open)
        keep_end(scanner, &scanner->scan->process->received, index, receive, event);
    count_at(scanner, at, record->bytes ? METRIC_COMMS_RECV : METRIC_SYNCS_RECV,
             (double)scanner->times);
    count_at(scanner, at, METRIC_BYTES_RECEIVED, (double)record->bytes);
}

static enum wait_kind meeting_of(unsigned operation, bool is_inter)
{
    switch (operation) {
    case INSTR_OP_BARRIER:
        return is_inter ? MEETING_INTER_BARRIER : MEETING_BARRIER;
    case INSTR_OP_ALLGATHER:
    case INSTR_OP_ALLGATHERV:
    case INSTR_OP_ALLTOALL:
    case INSTR_OP_ALLREDUCE:
    case INSTR_OP_REDUCE_SCATTER:
    case INSTR_OP_REDUCE_SCATTER_BLOCK:
        return is_inter ? MEETING_INTER_NXN : MEETING_NXN;
    case INSTR_OP_ALLTOALLV:
    case INSTR_OP_ALLTOALLW:
        return MEETING_IRREGULAR;
    case INSTR_OP_BCAST:
    case INSTR_OP_SCATTER:
    case INSTR_OP_SCATTERV:
        return MEETING_BROADCAST;
    case INSTR_OP_REDUCE:
    case INSTR_OP_GATHER:
    case INSTR_OP_GATHERV:
        return MEETING_REDUCE;
    case INSTR_OP_SCAN:
    case INSTR_OP_EXSCAN:
        return MEETING_SCAN;
    case INSTR_OP_CREATE_HANDLE:
        return MEETING_HANDLE;
    default:
        return MEETING_NONE;
    }
}

static void count_collective(struct scanner *scanner, struct point at,
                             const struct arrival *arrival, const struct instr_record *record)
{
    static const enum instr_metric by_direction[2][2] = {
        {METRIC_SYNCS_COLL, METRIC_COMMS_DESTINATION},
        {METRIC_COMMS_SOURCE, METRIC_COMMS_EXCHANGE},
    };
    count_at(scanner, at, by_direction[arrival->sends][arrival->receives], (double)scanner->times);
    count_at(scanner, at, METRIC_BYTES_OUT, (double)record->bytes);
    count_at(scanner, at, METRIC_BYTES_IN, (double)record->bytes_received);
}

static void describe_collective(struct scanner *scanner, struct arrival *arrival, struct point at,
                                const struct instr_record *record)
{
    const struct analysis *analysis = scanner->analysis;
    bool is_defined = record->comm != NONE;
    bool is_inter = is_defined && analysis->trace->comms[record->comm].other_group != NONE;
    arrival->op.kind = meeting_of(record->operation, is_inter);
    arrival->op.state = OPERATION_VOID;
    if (record->operation == INSTR_OP_DEALLOCATE && arrival->is_nonblocking)
        scan_flush_completion(scanner, arrival);
    if (arrival->op.kind == MEETING_NONE)
        return;
    arrival->series = record->comm;
    if (is_defined && series_size(analysis->trace, record->comm) > 1)
        arrival->op.state = OPERATION_UNMATCHED;
    if (arrival->op.kind == MEETING_HANDLE)
        return;
    arrival->sends = record->bytes > 0;
    arrival->receives = record->bytes_received > 0;
    arrival->is_root =
        is_inter ? record->root == INSTR_ROOT_SELF
                 : scan_peer(scanner->scan, record->comm, record->root) == scanner->scan->index;
    count_collective(scanner, at, arrival, record);

    struct point start = operation_start(arrival->op, scanner->scan->first_location);
    const struct location *starter = &analysis->locations[start.location];
    if (traits_of(analysis, starter, call_at(analysis, start)->path)->among_neighbours ||
        (arrival->op.kind == MEETING_IRREGULAR && is_defined &&
         strcmp(analysis->trace->comms[record->comm].name, INSTR_NEIGHBORHOOD_COMM) == 0))
        arrival->op.kind = MEETING_NEIGHBORS;
}

struct arrival *scan_arrive(struct scanner *scanner, uint32_t series, enum wait_kind kind,
                            instr_ticks time)
{
    struct point at = scanner_holder(scanner, time);
    struct arrival *arrival = instr_vec_add(&scanner->scan->process->arrivals);
    arrival->op = scan_operation(scanner, at, kind);
    arrival->op.state = OPERATION_UNMATCHED;
    arrival->series = series;

    instr_ticks enter = call_at(scanner->analysis, at)->enter;
    if (scanner->collective_start.call == at.call)
        arrival->begin_lag = ticks_min(ticks_between(enter, scanner->collective_begin), UINT32_MAX);
    else if (scanner->collective_start.call != NONE)
        arrival->op.start = scanner->collective_start.call;
    scanner->collective_start.call = NONE;
    scanner->ending_arrival = scanner->scan->process->arrivals.count;
    scanner->collective_end = time;
    return arrival;
}

static void open_request(struct scanner *scanner, uint64_t id, enum request_kind kind, size_t index)
{
    *instr_map_slot(&scanner->requests, id) = (uint64_t)kind << 32 | index;
}

static void complete_operation(struct scanner *scanner, struct point at, uint64_t request,
                               const struct instr_event *event)
{
    const struct instr_record *record = &event->record;
    struct process *process = scanner->scan->process;
    uint32_t index = (uint32_t)request;
    enum request_kind kind = request >> 32;
    struct operation *op = kind == REQUEST_SEND      ? &process->sends.items[index].op
                           : kind == REQUEST_RECEIVE ? &process->receives.items[index].op
                                                     : &process->arrivals.items[index].op;
    op->done = at.call;
    op->done_thread = scanner->thread;
    if (record->kind == INSTR_RECORD_MPI_REQUEST_CANCELLED)
        op->state = OPERATION_VOID;
    else if (record->kind == INSTR_RECORD_MPI_IRECV && kind == REQUEST_RECEIVE)
        complete_receive(scanner, index, at, event);
    else if (record->kind == INSTR_RECORD_NON_BLOCKING_COLLECTIVE_COMPLETE &&
             kind == REQUEST_COLLECTIVE)
        describe_collective(scanner, &process->arrivals.items[index], at, record);
}

/* Completes, on `scanner`, a request that `owner` started. */
static bool complete_request(struct scanner *scanner, struct scanner *owner, struct point at,
                             const struct instr_event *event)
{
    const struct instr_record *record = &event->record;
    const uint64_t *request = instr_map_find(&owner->requests, record->request);
    if (!request)
        return false;
    complete_operation(scanner, at, *request, event);
    instr_map_remove(&owner->requests, record->request);
    return true;
}

static void scan_completion(struct scanner *scanner, const struct instr_event *event)
{
    struct point at = scanner_holder(scanner, event->time);
    const struct location *location = scanner->location;
    if (!scanner->gap.is_open && !complete_request(scanner, scanner, at, event))
        instr_vec_push(&scanner->scan->strays,
                       {*event, at, location->gaps.count ? instr_vec_last(&location->gaps) : 0});
}

static void start_collective(struct scanner *scanner, const struct instr_event *event)
{
    struct process *process = scanner->scan->process;
    struct point at = scanner_holder(scanner, event->time);
    struct arrival arrival = {.op = scan_operation(scanner, at, MEETING_NONE),
                              .is_nonblocking = true};
    open_request(scanner, event->record.request, REQUEST_COLLECTIVE, process->arrivals.count);
    *instr_vec_add(&process->arrivals) = arrival;
}

static bool is_in(const struct scanner *scanner, enum region_kind kind)
{
    uint32_t region = scanner_top(scanner)->region;
    return region != NONE && scanner->analysis->traits[region].kind == kind;
}

static void end_collective(struct scanner *scanner, const struct instr_event *event)
{
    const struct instr_record *record = &event->record;
    if (record->operation < INSTR_OP_CREATE_HANDLE) {
        struct arrival *arrival = scan_arrive(scanner, record->comm, MEETING_NONE, event->time);
        struct point at = operation_done(arrival->op, scanner->scan->first_location);
        describe_collective(scanner, arrival, at, record);
    } else if (is_in(scanner, REGION_MPI_MEETING)) {
        scanner->hints = (struct meeting_hints){.comm = record->comm, .has_comm = true};
    } else {
        scanner->collective_start.call = NONE;
    }
}

static void note_file(struct scanner *scanner, const struct instr_record *record)
{
    if (!is_in(scanner, REGION_MPI_MEETING) || record->file == NONE)
        return;
    uint32_t comm = scanner->analysis->trace->files[record->file].comm;
    scanner->latest_file = comm + 1;
    scanner->hints = (struct meeting_hints){
        .comm = comm,
        .has_comm = comm != NONE,
        .is_of_file = true,
        .has_request = record->kind == INSTR_RECORD_IO_OPERATION_BEGIN &&
                       record->flags & INSTR_IO_NON_BLOCKING,
        .request = record->request | IO_REQUEST,
    };
}

static void begin_io(struct scanner *scanner, const struct instr_record *record)
{
    note_file(scanner, record);
    if (record->operation != INSTR_IO_READ && record->operation != INSTR_IO_WRITE)
        return;
    uint64_t metric =
        record->operation == INSTR_IO_READ ? METRIC_IO_BYTES_READ : METRIC_IO_BYTES_WRITTEN;
    *instr_map_slot(&scanner->io_requests, record->request) =
        metric << 32 | scanner_top(scanner)->path;
}

static void complete_io(struct scanner *scanner, const struct instr_event *event)
{
    const struct instr_record *record = &event->record;
    const uint64_t *begun = instr_map_find(&scanner->io_requests, record->request);
    struct instr_event completion = *event;
    completion.record.request |= IO_REQUEST;
    if (is_in(scanner, REGION_MPI_MEETING))
        scanner->hints.has_request = false;
    else if (is_in(scanner, REGION_MPI) &&
             (!begun || instr_map_find(&scanner->requests, completion.record.request)))
        scan_completion(scanner, &completion);
    if (begun && record->bytes != UINT64_MAX)
        location_add(scanner->location, *begun >> 32, (uint32_t)*begun, (double)record->bytes);
    instr_map_remove(&scanner->io_requests, record->request);
}

bool scan_mpi_record(struct scanner *scanner, const struct instr_event *event)
{
    const struct instr_record *record = &event->record;
    struct point at;
    switch (record->kind) {
    case INSTR_RECORD_MPI_ISEND:
        open_request(scanner, record->request, REQUEST_SEND, scanner->scan->process->sends.count);
        add_send(scanner, event);
        return true;
    case INSTR_RECORD_MPI_SEND:
        add_send(scanner, event);
        return true;
    case INSTR_RECORD_MPI_RECV:
        at = scanner_holder(scanner, event->time);
        complete_receive(scanner, post_receive(scanner, at, LINK_MESSAGE), at, event);
        return true;
    case INSTR_RECORD_MPI_IRECV_REQUEST:
        at = scanner_holder(scanner, event->time);
        open_request(scanner, record->request, REQUEST_RECEIVE,
                     post_receive(scanner, at, LINK_MESSAGE));
        return true;
    case INSTR_RECORD_MPI_IRECV:
    case INSTR_RECORD_MPI_ISEND_COMPLETE:
    case INSTR_RECORD_MPI_REQUEST_CANCELLED:
    case INSTR_RECORD_NON_BLOCKING_COLLECTIVE_COMPLETE:
        scan_completion(scanner, event);
        return true;
    case INSTR_RECORD_MPI_COLLECTIVE_BEGIN:
    case INSTR_RECORD_RMA_COLLECTIVE_BEGIN:
        scanner->collective_start = scanner_holder(scanner, event->time);
        scanner->collective_begin = event->time;
        return true;
    case INSTR_RECORD_MPI_COLLECTIVE_END:
        end_collective(scanner, event);
        return true;
    case INSTR_RECORD_NON_BLOCKING_COLLECTIVE_REQUEST:
        start_collective(scanner, event);
        return true;
    case INSTR_RECORD_IO_OPERATION_BEGIN:
        begin_io(scanner, record);
        return true;
    case INSTR_RECORD_IO_OPERATION_COMPLETE:
        complete_io(scanner, event);
        return true;
    case INSTR_RECORD_IO_CREATE_HANDLE:
    case INSTR_RECORD_IO_DESTROY_HANDLE:
        note_file(scanner, record);
        return true;
    case INSTR_RECORD_MPI_REQUEST_TEST:
    case INSTR_RECORD_COMM_CREATE:
    case INSTR_RECORD_COMM_DESTROY:
    case INSTR_RECORD_IO_OPERATION_ISSUED:
    case INSTR_RECORD_IO_OPERATION_TEST:
    case INSTR_RECORD_IO_OPERATION_CANCELLED:
        return true;
    default:
        return false;
    }
}

/* The Leave of a probe names the message that it found, and that of a partition the whole. */
static void add_named_message(struct scanner *scanner, const struct instr_event *event,
                              const struct region_traits *traits)
{
    uint64_t comm, peer, tag;
    if (!instr_event_attribute(event, INSTR_ATTRIBUTE_COMM, &comm) ||
        !instr_event_attribute(event, INSTR_ATTRIBUTE_PEER, &peer) ||
        !instr_event_attribute(event, INSTR_ATTRIBUTE_TAG, &tag))
        return;
    struct process *process = scanner->scan->process;
    struct operation op = scan_operation(scanner, scanner_holder(scanner, event->time),
                                         traits->has_partition ? LINK_POLL : LINK_PROBE);
    struct transfer *transfer = traits->has_partition && !traits->polls
                                    ? instr_vec_add(&process->sends)
                                    : instr_vec_add(&process->receives);
    *transfer = (struct transfer){.op = op};
    struct instr_record envelope = {
        .kind = INSTR_RECORD_LEAVE, .comm = comm, .peer = peer, .tag = tag};
    address(scanner, transfer, &envelope);
    if (traits->has_partition)
        transfer->op.state = OPERATION_VOID;
    process->facts.polls_partitions |= traits->has_partition && traits->polls;
}

/* Init and finalize are meetings of all ranks, from enter to leave. */
static void add_world_meeting(struct scanner *scanner, enum wait_kind kind, instr_ticks time)
{
    scanner->collective_start.call = NONE;
    scan_arrive(scanner, world_series(scanner->analysis->trace), kind, time);
}

/* The work lies between the first start of MPI and its last end. Only the master's sessions count,
 * since other threads' come and go within those. */
static void start_mpi(struct scanner *scanner, bool is_session, instr_ticks time)
{
    struct location_facts *facts = &scanner->location->facts;
    if (is_session ? scanner->thread > 0 : scanner->has_met_at_init)
        return;
    if (!is_session || scanner->open_sessions == 0)
        add_world_meeting(scanner, is_session ? MEETING_SESSION_INIT : MEETING_INIT, time);
    scanner->has_met_at_init |= !is_session;
    scanner->open_sessions++;
    facts->finalize_call = 0;
    if (facts->init_call == 0)
        facts->init_call = scanner_holder(scanner, time).call;
}

static void end_mpi(struct scanner *scanner, bool is_session, instr_ticks time)
{
    if (is_session ? scanner->open_sessions == 0 : scanner->has_met_at_finalize)
        return;
    scanner->has_met_at_finalize |= !is_session;
    scanner->open_sessions -= scanner->open_sessions > 0;
    if (is_session && scanner->open_sessions > 0)
        return;
    add_world_meeting(scanner, is_session ? MEETING_SESSION_FINALIZE : MEETING_FINALIZE, time);
    if (scanner->open_sessions == 0)
        scanner->location->facts.finalize_call = scanner_holder(scanner, time).call;
}

/* Our Leave names the communicator. In other traces the records may, or else it is a guess. */
static void add_handle_meeting(struct scanner *scanner, const struct instr_event *event)
{
    const struct instr_trace *trace = scanner->analysis->trace;
    const struct region_traits *traits = &scanner->analysis->traits[event->record.region];
    struct meeting_hints hints = scanner->hints;
    scanner->hints = (struct meeting_hints){0};

    enum wait_kind kind = traits->is_loose ? MEETING_LOOSE : MEETING_HANDLE;
    uint64_t series = hints.comm, file;
    uint32_t sequence = hints.is_of_file;
    if (instr_event_attribute(event, INSTR_ATTRIBUTE_COMM, &series)) {
        bool has_file = instr_event_attribute(event, INSTR_ATTRIBUTE_TAG, &file);
        sequence = has_file ? FIRST_FILE_SEQUENCE + (uint32_t)file : 0;
        hints.has_comm = true;
    } else if (!hints.has_comm && !traits->is_loose) {
        bool is_of_file = traits->time_class != METRIC_MPI_MGMT_COMM && scanner->latest_file;
        series = is_of_file ? scanner->latest_file - 1 : world_series(trace);
        sequence = event->record.region;
        kind = MEETING_GUESSED;
    }
    if (!(hints.has_comm ? series < trace->comm_count : kind == MEETING_GUESSED) ||
        series_size(trace, series) < 2) {
        scanner->collective_start.call = NONE;
        return;
    }
    if (hints.has_request)
        open_request(scanner, hints.request, REQUEST_COLLECTIVE,
                     scanner->scan->process->arrivals.count);
    struct arrival *arrival = scan_arrive(scanner, series, kind, event->time);
    arrival->meeting = sequence;
    arrival->is_nonblocking = hints.has_request;
}

void scan_mpi_leave(struct scanner *scanner, const struct instr_event *event)
{
    const struct region_traits *traits = &scanner->analysis->traits[event->record.region];
    switch (traits->kind) {
    case REGION_MPI:
        if (event->attribute_count > 0)
            add_named_message(scanner, event, traits);
        if (traits->drains_buffer)
            scan_flush_leave(scanner, event);
        break;
    case REGION_MPI_MEETING:
        add_handle_meeting(scanner, event);
        break;
    case REGION_MPI_INIT:
        start_mpi(scanner, traits->is_of_session, event->time);
        break;
    case REGION_MPI_FINALIZE:
        end_mpi(scanner, traits->is_of_session, event->time);
        break;
    }
    if (scanner->ending_arrival) {
        struct arrival *arrival =
            &scanner->scan->process->arrivals.items[scanner->ending_arrival - 1];
        if (arrival->op.done == scanner->location->calls.count - 1 && scanner->open_call_depth)
            arrival->end_lead =
                ticks_min(ticks_between(scanner->collective_end, event->time), UINT32_MAX);
        scanner->ending_arrival = 0;
    }
}

/* Under MPI_THREAD_MULTIPLE, one thread may complete what another started. */
static void adopt_stray(struct process_scan *scan, const struct stray_completion *stray)
{
    struct scanner *scanner = &scan->scanners[stray->done.location - scan->first_location];
    for (uint32_t i = 0; i < scan->location_count; i++) {
        if (i != scanner->thread &&
            complete_request(scanner, &scan->scanners[i], stray->done, &stray->event))
            return;
    }
    /* After a gap, it was started there. */
    struct point start = {stray->done.location, stray->gap ? stray->gap : stray->done.call};
    if (stray->event.record.kind == INSTR_RECORD_MPI_IRECV)
        complete_receive(scanner, post_receive(scanner, start, LINK_MESSAGE), stray->done,
                         &stray->event);
    if (stray->event.record.kind == INSTR_RECORD_NON_BLOCKING_COLLECTIVE_COMPLETE && stray->gap) {
        struct process *process = scan->process;
        instr_vec_push(&process->arrivals, {.op = scan_operation(scanner, start, MEETING_NONE),
                                            .is_nonblocking = true});
        complete_operation(scanner, stray->done,
                           (uint64_t)REQUEST_COLLECTIVE << 32 | (process->arrivals.count - 1),
                           &stray->event);
    }
}

void scan_adopt_strays(struct process_scan *scan)
{
    instr_vec_each (stray, &scan->strays)
        adopt_stray(scan, stray);
}
