/* The gaps of a trace of windows.
 *
 * A gap's events hold sums, and go through the usual handlers, so that all lands in the right call
 * paths. But the whole gap is one call, without slices; and of its messages and meetings only the
 * number is kept, for matching to skip. */
#include "analyzer/scan/scanner.h"

#include "trace/format/gaps.h"

#include <math.h>

static void forget_epochs(struct scanner *scanner)
{
    struct process_scan *scan = scanner->scan;
    instr_map_free(&scanner->open_window_locks);
    for (size_t i = scan->epochs.count; i-- > 0;) {
        if (scan->epochs.items[i].thread != scanner->thread)
            continue;
        instr_map_free(&scan->epochs.items[i].last_transfer);
        scan->epochs.items[i] = scan->epochs.items[--scan->epochs.count];
    }
}

static void begin_gap(struct scanner *scanner, const struct instr_event *event, instr_ticks length)
{
    struct location *location = scanner->location;
    instr_ticks end =
        event->time + ticks_min(length, UINT64_MAX / 2 - event->time % (UINT64_MAX / 2));
    if (scanner->edges)
        scan_edges_at_gap(scanner, event, end);
    if (scanner->open_call_depth)
        scanner_close_call(scanner, event->time);
    scanner_charge(scanner, event->time);
    uint32_t call = scanner_open_call(scanner, PATH_OUTSIDE);
    scanner->open_call_depth = 0;
    location->calls.items[call].is_gap = true;
    instr_vec_push(&location->gaps, call);
    instr_lane_advance(&location->lane, end, PATH_OUTSIDE);
    forget_epochs(scanner);
    scanner->gap = (struct gap_visit){true, true, .is_outside = scanner->is_outside,
                                      .first_sighting = scanner->sightings.count};
}

/* A script's samples share out what their host has had in the gap. */
static void share_among_sightings(struct scanner *scanner)
{
    struct path *paths = scanner->location->paths.items;
    struct instr_map left = {0}; /* samples, by host */
    for (size_t i = scanner->gap.first_sighting; i < scanner->sightings.count; i++)
        *instr_map_slot(&left, scanner->sightings.items[i].host) +=
            scanner->sightings.items[i].count;
    while (scanner->sightings.count > scanner->gap.first_sighting) {
        struct sighting seen = scanner->sightings.items[--scanner->sightings.count];
        uint64_t *samples = instr_map_slot(&left, seen.host);
        double most = (double)seen.count * (double)scanner->analysis->trace->ticks_per_second /
                      FEWEST_SAMPLES_A_SECOND;
        instr_ticks ticks = (instr_ticks)fmin(most, (double)paths[seen.host].pending *
                                                        (double)seen.count / (double)*samples);
        ticks = ticks_min(ticks, paths[seen.host].pending);
        *samples -= seen.count;
        paths[seen.host].pending -= ticks;
        scanner_add_pending(scanner, seen.function, ticks);
    }
    instr_map_free(&left);
}

static bool is_working(const struct scanner *scanner)
{
    const struct location_facts *facts = &scanner->location->facts;
    return !scanner->gap.is_outside &&
           (scanner->thread > 0 || scanner->analysis->trace->mpi_size == 0 ||
            (facts->init_call && !facts->finalize_call));
}

void scan_gap_end(struct scanner *scanner, instr_ticks time)
{
    if (!scanner->gap.is_open)
        return;
    struct location *location = scanner->location;
    scanner_charge(scanner, time);
    share_among_sightings(scanner);
    instr_vec_each (id, &scanner->pending) {
        struct path *path = &location->paths.items[*id];
        path->folded_work += is_working(scanner) ? path->pending : 0;
    }
    scanner_drop_pending(scanner);
    instr_vec_last(&location->calls).leave = time;
    enum region_kind kind =
        traits_of(scanner->analysis, location, scanner_top(scanner)->path)->kind;
    scanner->gap =
        (struct gap_visit){.is_resuming = kind == REGION_MPI || kind == REGION_MPI_MEETING ||
                                          kind == REGION_OMP_BARRIER};
    scanner->collective_start.call = NONE;
    scanner->hints = (struct meeting_hints){0};
}

bool scan_gap_edge(struct scanner *scanner, const struct instr_event *event)
{
    uint64_t length;
    if (!scanner->analysis->may_have_gaps ||
        !instr_event_attribute(event, INSTR_ATTRIBUTE_GAP_TICKS, &length))
        return false;
    scan_gap_end(scanner, event->time);
    if (event->record.operation == INSTR_RECORDING_OFF)
        begin_gap(scanner, event, length);
    return true;
}

static void add_folded(struct scanner *scanner, struct folded_records folded)
{
    const struct location *location = scanner->location;
    folded.time = location->calls.items[instr_vec_last(&location->gaps)].enter;
    folded.count = scanner->times;
    instr_vec_push(&scanner->scan->process->folded, folded);
}

static void fold_transfer(struct scanner *scanner, const struct transfer *transfer,
                          enum folded_kind kind)
{
    if (transfer->op.state != OPERATION_VOID)
        add_folded(scanner, (struct folded_records){.kind = kind,
                                                    transfer->peer,
                                                    transfer->series,
                                                    instr_tag_class(transfer->tag)});
}

/* A barrier that was open as the gap began makes its call only as it is left. */
static void count_missed(struct scanner *scanner, const struct instr_event *event, uint32_t path)
{
    const struct region_traits *traits = &scanner->analysis->traits[event->record.region];
    bool is_enter = event->record.kind == INSTR_RECORD_ENTER;
    bool makes_calls = traits->kind == REGION_OMP_BARRIER ||
                       (is_enter && !traits->polls &&
                        (traits->kind == REGION_MPI || traits->kind == REGION_MPI_MEETING ||
                         traits->kind == REGION_PARALLEL));
    scanner->gap.is_closing &= !is_enter;
    if (makes_calls && scanner->times > 0 && (is_enter || scanner->gap.is_closing))
        instr_vec_push(&scanner->location->missed,
                       {instr_vec_last(&scanner->location->gaps), path, scanner->times});
}

void scan_gap_event(struct scanner *scanner, const struct instr_event *event,
                    void (*handle)(struct scanner *, const struct instr_event *))
{
    struct process *process = scanner->scan->process;
    size_t sends = process->sends.count, receives = process->receives.count,
           arrivals = process->arrivals.count, locks = process->window_locks.count,
           accesses = process->accesses.count;
    uint32_t path = scanner_top(scanner)->path;
    instr_event_attribute(event, INSTR_ATTRIBUTE_POLL_COUNT, &scanner->times);
    handle(scanner, event);
    if (event->record.kind == INSTR_RECORD_ENTER || event->record.kind == INSTR_RECORD_LEAVE)
        count_missed(scanner, event,
                     event->record.kind == INSTR_RECORD_ENTER ? scanner_top(scanner)->path : path);

    for (size_t i = sends; i < process->sends.count; i++)
        fold_transfer(scanner, &process->sends.items[i], FOLDED_SENDS);
    for (size_t i = receives; i < process->receives.count; i++)
        fold_transfer(scanner, &process->receives.items[i], FOLDED_RECEIVES);
    for (size_t i = arrivals; i < process->arrivals.count; i++)
        if (process->arrivals.items[i].op.state != OPERATION_VOID)
            add_folded(scanner, folded_arrival(&process->arrivals.items[i]));
    process->sends.count = sends;
    process->receives.count = receives;
    process->arrivals.count = arrivals;
    process->window_locks.count = locks;
    process->accesses.count = ticks_min(accesses, process->accesses.count);
    forget_epochs(scanner);
    scanner->ending_arrival = 0;
    scanner->times = 1;
}

/* Samples tell how a host's time in the windows was spent, and that stands for all its time. */
void scan_gaps_scale_samples(struct scanner *scanner)
{
    struct location *location = scanner->location;
    if (location->gaps.count == 0 || location->ingredients.count == 0)
        return;
    struct path *paths = location->paths.items;
    double *seen = instr_alloc(location->paths.count, sizeof *seen);
    for (uint32_t call = 1, i = 0; call < location->calls.count; call++) {
        const struct call *after = &location->calls.items[call];
        for (double share = scan_share(scanner, after[-1].leave, after->enter);
             i < after->slices_end; i++)
            seen[location->slices.items[i].path] += share * (double)location->slices.items[i].ticks;
    }
    for (uint32_t i = PATH_ROOT; i < location->paths.count; i++) {
        uint32_t host = paths[i].host ? paths[i].host : i;
        if (seen[host] > 0)
            paths[i].shared *= (double)paths[host].time / seen[host];
    }
    free(seen);
}
