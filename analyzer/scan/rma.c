/* Records of MPI's one-sided communication. Post, start, complete and wait become messages between
 * origin and target, so that they are matched like any other. */
#include "analyzer/scan/scanner.h"

#include "common/text.h"

static struct window_epoch *find_epoch(struct process_scan *scan, uint32_t window)
{
    instr_vec_each (epoch, &scan->epochs) {
        if (epoch->window == window)
            return epoch;
    }
    return NULL;
}

static void close_epoch(struct process_scan *scan, struct window_epoch *epoch)
{
    instr_map_free(&epoch->last_transfer);
    *epoch = scan->epochs.items[--scan->epochs.count];
}

static uint32_t window_peer(struct scanner *scanner, const struct instr_record *record)
{
    return scan_peer(scanner->scan, scanner->analysis->trace->windows[record->window].comm,
                     record->peer);
}

/* Most calls are too short to have waited, which shows once the next has begun. */
static void add_access(struct scanner *scanner, struct point at, uint32_t target)
{
    struct process *process = scanner->scan->process;
    while (process->accesses.count > 0) {
        struct point last = instr_vec_last(&process->accesses).at;
        const struct call *call = call_at(scanner->analysis, last);
        if (last.location != at.location || last.call == at.call ||
            call->leave - call->enter >= shortest_wait(scanner->analysis))
            break;
        process->accesses.count--;
    }
    if (target != NONE && target != scanner->scan->index)
        instr_vec_push(&process->accesses, {at, target});
}

static uint64_t request_key(const struct instr_record *record)
{
    return (uint64_t)record->window << 40 ^ record->request;
}

static void add_transfer(struct scanner *scanner, const struct instr_event *event)
{
    const struct instr_record *record = &event->record;
    scanner_count(scanner, METRIC_COMMS_RMA, (double)scanner->times);
    scanner_count(scanner,
                  record->kind == INSTR_RECORD_RMA_GET ? METRIC_BYTES_GET : METRIC_BYTES_PUT,
                  (double)record->bytes);
    if (record->kind == INSTR_RECORD_RMA_ATOMIC)
        scanner_count(scanner, METRIC_BYTES_GET, (double)record->bytes_received);

    /* Between fences a transfer waits for no one, and needs no call. */
    struct window_epoch *epoch = find_epoch(scanner->scan, record->window);
    if (!epoch && scanner->open_window_locks.count == 0)
        return;
    struct point at = scanner_holder(scanner, event->time);
    if (epoch && epoch->thread == scanner->thread)
        *instr_map_slot(&epoch->last_transfer, window_peer(scanner, record)) = at.call;
    if (!epoch) {
        uint32_t target = window_peer(scanner, record);
        *instr_map_slot(&scanner->scan->target_of_request, request_key(record)) = target;
        add_access(scanner, at, target);
    }
}

/* Only the transfers that a flush completes tell its targets. */
static void complete_transfer(struct scanner *scanner, const struct instr_event *event)
{
    struct instr_map *targets = &scanner->scan->target_of_request;
    const uint64_t *target = instr_map_find(targets, request_key(&event->record));
    if (target) {
        add_access(scanner, scanner_holder(scanner, event->time), (uint32_t)*target);
        instr_map_remove(targets, request_key(&event->record));
    }
}

static struct transfer signal_at(const struct scanner *scanner, struct point at, uint32_t window,
                                 uint32_t peer, enum wait_kind kind)
{
    struct transfer transfer = {.op = scan_operation(scanner, at, kind),
                                .peer = peer,
                                .series = window_series(scanner->analysis->trace, window),
                                .tag = kind};
    transfer.op.state = OPERATION_UNMATCHED;
    return transfer;
}

static void complete_towards(struct scanner *scanner, struct point at, uint32_t window,
                             uint32_t target)
{
    struct process *process = scanner->scan->process;
    const struct window_epoch *epoch = find_epoch(scanner->scan, window);
    struct point start = at, last = at;
    if (epoch && epoch->thread == scanner->thread) {
        const uint64_t *transfer = instr_map_find(&epoch->last_transfer, target);
        start.call = epoch->start;
        last.call = transfer ? *transfer : epoch->start;
    }
    struct transfer post = signal_at(scanner, at, window, target, LINK_POST);
    post.op.start = start.call;
    instr_vec_push(&process->receives, post);
    instr_vec_push(&process->sends, signal_at(scanner, at, window, target, LINK_COMPLETE));
    instr_vec_push(&process->sends, signal_at(scanner, last, window, target, LINK_LAST_TRANSFER));
}

enum sync_step { SYNC_POST, SYNC_START, SYNC_COMPLETE, SYNC_WAIT };

static void sync_with(struct scanner *scanner, enum sync_step step, struct point at,
                      uint32_t window, uint32_t peer)
{
    struct process *process = scanner->scan->process;
    if (step == SYNC_POST) {
        instr_vec_push(&process->sends, signal_at(scanner, at, window, peer, LINK_POST));
    } else if (step == SYNC_COMPLETE) {
        complete_towards(scanner, at, window, peer);
    } else if (step == SYNC_WAIT) {
        instr_vec_push(&process->receives, signal_at(scanner, at, window, peer, LINK_COMPLETE));
        instr_vec_push(&process->receives,
                       signal_at(scanner, at, window, peer, LINK_LAST_TRANSFER));
    }
}

/* The four steps write the same record, so only the region tells them apart. */
static void sync_group(struct scanner *scanner, const struct instr_event *event, const char *name)
{
    const struct instr_trace *trace = scanner->analysis->trace;
    const struct instr_record *record = &event->record;
    enum sync_step step = instr_ends_with(name, "_post")       ? SYNC_POST
                          : instr_ends_with(name, "_start")    ? SYNC_START
                          : instr_ends_with(name, "_complete") ? SYNC_COMPLETE
                                                               : SYNC_WAIT;
    struct point at = scanner_holder(scanner, event->time);
    scanner_count(scanner, METRIC_SYNCS_RMA, (double)scanner->times);

    const struct instr_trace_group *group =
        record->group == NONE ? NULL : &trace->groups[record->group];
    for (uint32_t i = 0; group && i < group->size; i++) {
        if (group->locations[i] != NONE)
            sync_with(scanner, step, at, record->window,
                      trace->locations[group->locations[i]].process);
    }

    struct window_epoch *epoch = find_epoch(scanner->scan, record->window);
    if (epoch && (step == SYNC_START || step == SYNC_COMPLETE))
        close_epoch(scanner->scan, epoch);
    if (step == SYNC_START) {
        struct window_epoch opened = {record->window, at.call, scanner->thread, {0}};
        instr_vec_push(&scanner->scan->epochs, opened);
    }
}

static void end_collective(struct scanner *scanner, const struct instr_event *event)
{
    enum wait_kind kind = MEETING_WINDOW_CREATE;
    switch (event->record.operation) {
    case INSTR_OP_BARRIER:
        kind = MEETING_FENCE;
        scanner_count(scanner, METRIC_SYNCS_RMA, (double)scanner->times);
        break;
    case INSTR_OP_DESTROY_HANDLE:
    case INSTR_OP_DEALLOCATE:
    case INSTR_OP_DESTROY_HANDLE_AND_DEALLOCATE:
        kind = MEETING_WINDOW_FREE;
        break;
    }
    uint32_t series = window_series(scanner->analysis->trace, event->record.window);
    struct arrival *arrival = scan_arrive(scanner, series, kind, event->time);
    if (series_size(scanner->analysis->trace, series) < 2)
        arrival->op.state = OPERATION_VOID;
}

static uint64_t lock_key(const struct instr_record *record)
{
    return (uint64_t)record->window << 32 | record->peer;
}

static void lock(struct scanner *scanner, const struct instr_event *event)
{
    const struct instr_record *record = &event->record;
    if (instr_map_find(&scanner->open_window_locks, lock_key(record)))
        return; /* granted, after it was requested */
    struct point at = scanner_holder(scanner, event->time);
    *instr_map_slot(&scanner->open_window_locks, lock_key(record)) =
        (uint64_t)at.call << 1 | (record->lock_type == INSTR_LOCK_EXCLUSIVE);
    add_access(scanner, at, window_peer(scanner, record));
    scanner_count(scanner, METRIC_SYNCS_RMA, (double)scanner->times);
}

static void unlock(struct scanner *scanner, const struct instr_event *event)
{
    const struct instr_record *record = &event->record;
    scanner_count(scanner, METRIC_SYNCS_RMA, (double)scanner->times);
    const uint64_t *held = instr_map_find(&scanner->open_window_locks, lock_key(record));
    if (!held)
        return;
    struct window_lock epoch = {
        .lock = {scanner->index, *held >> 1},
        .unlock = scanner_holder(scanner, event->time),
        .window = record->window,
        .target = window_peer(scanner, record),
        .is_exclusive = *held & 1,
    };
    instr_vec_push(&scanner->scan->process->window_locks, epoch);
    add_access(scanner, epoch.unlock, epoch.target);
    instr_map_remove(&scanner->open_window_locks, lock_key(record));
}

bool scan_rma_record(struct scanner *scanner, const struct instr_event *event)
{
    /* Copies to and from a GPU are RMA records too. */
    uint32_t region = scanner_top(scanner)->region;
    const struct instr_trace *trace = scanner->analysis->trace;
    if (event->record.kind < INSTR_RECORD_RMA_WIN_CREATE ||
        event->record.kind > INSTR_RECORD_RMA_OP_COMPLETE_REMOTE || region == NONE ||
        trace->regions[region].paradigm != INSTR_PARADIGM_MPI || event->record.window == NONE)
        return false;

    switch (event->record.kind) {
    case INSTR_RECORD_RMA_PUT:
    case INSTR_RECORD_RMA_GET:
    case INSTR_RECORD_RMA_ATOMIC:
        add_transfer(scanner, event);
        break;
    case INSTR_RECORD_RMA_GROUP_SYNC:
        sync_group(scanner, event, trace->regions[region].name);
        break;
    case INSTR_RECORD_RMA_COLLECTIVE_END:
        end_collective(scanner, event);
        break;
    case INSTR_RECORD_RMA_REQUEST_LOCK:
    case INSTR_RECORD_RMA_ACQUIRE_LOCK:
        lock(scanner, event);
        break;
    case INSTR_RECORD_RMA_RELEASE_LOCK:
        unlock(scanner, event);
        break;
    case INSTR_RECORD_RMA_OP_COMPLETE_BLOCKING:
    case INSTR_RECORD_RMA_OP_COMPLETE_NON_BLOCKING:
        complete_transfer(scanner, event);
        /* fall through */
    default: /* a flush can be the call that waits for a lock */
        if (scanner->open_window_locks.count > 0)
            scanner_holder(scanner, event->time);
    }
    return true;
}

void scan_rma_finish(struct scanner *scanner)
{
    struct instr_map_entry open;
    for (size_t at = 0; instr_map_next(&scanner->open_window_locks, &at, &open);) {
        struct instr_record key = {.window = open.key >> 32, .peer = (uint32_t)open.key};
        struct window_lock held = {.window = key.window,
                                   .target = window_peer(scanner, &key),
                                   .is_exclusive = open.value & 1};
        instr_vec_push(&scanner->scan->process->held_locks, held);
    }
}
