/* POSIX threads, and the locks of both kinds of thread. */
#include "analyzer/scan/scanner.h"

static uint64_t thread_key(const struct instr_record *record)
{
    return instr_hash((uint64_t)record->comm + 1) ^ record->sequence;
}

static uint64_t lock_key(const struct instr_record *record, uint32_t order)
{
    uint64_t family = record->paradigm == INSTR_PARADIGM_PTHREAD;
    return (family << 63) ^ ((uint64_t)record->lock << 32 | order);
}

bool scan_thread_is_ready(struct scanner *scanner, const struct instr_event *event)
{
    return scanner->thread == 0 || event->record.sequence == UINT64_MAX ||
           instr_map_find(&scanner->scan->creations, thread_key(&event->record)) ||
           scan_origin(scanner, event, false);
}

/* A thread's call paths continue that of the function that called pthread_create. */
static struct point creating_path(const struct analysis *analysis, uint32_t location, uint32_t path)
{
    const struct location *creator = &analysis->locations[location];
    bool is_call = traits_of(analysis, creator, path)->time_class == METRIC_PTHREAD_MANAGEMENT;
    return (struct point){location, is_call ? creator->paths.items[path].parent : path};
}

static void create_thread(struct scanner *scanner, const struct instr_event *event)
{
    uint64_t *origin = scan_origin(scanner, event, true);
    if (origin)
        *origin = point_pack(
            creating_path(scanner->analysis, scanner->index, scanner_top(scanner)->path));
    if (!scanner->gap.is_open)
        *instr_map_slot(&scanner->scan->creations, thread_key(&event->record)) =
            point_pack(scanner_instant(scanner, event->time));
}

static void begin_thread(struct scanner *scanner, const struct instr_event *event)
{
    const struct analysis *analysis = scanner->analysis;
    const uint64_t *created = scanner->gap.is_open ? NULL
                                                   : instr_map_find(&scanner->scan->creations,
                                                                    thread_key(&event->record));
    const uint64_t *origin = scan_origin(scanner, event, false);
    struct point creation = point_unpack(created ? *created : 0);
    struct point above =
        created  ? creating_path(analysis, creation.location, call_at(analysis, creation)->path)
        : origin ? point_unpack(*origin)
                 : (struct point){scanner->index, PATH_ROOT};
    uint32_t path = scanner_graft(scanner, above.location, above.call);
    scanner_charge(scanner, event->time);
    scanner_unwind(scanner, 1);
    *scanner_top(scanner) = (struct instr_level){NONE, path, path};
    struct point at = scanner_span(scanner, event->time);
    if (created) {
        instr_vec_last(&scanner->location->calls).starts_thread = true;
        struct handoff start = {at, creation, LINK_THREAD_START};
        instr_vec_push(&scanner->scan->process->handoffs, start);
    }
}

static void end_thread(struct scanner *scanner, const struct instr_event *event)
{
    struct point at = scanner_instant(scanner, event->time);
    if (!scanner->gap.is_open)
        *instr_map_slot(&scanner->scan->endings, thread_key(&event->record)) = point_pack(at);
    scanner_unwind(scanner, 1);
    *scanner_top(scanner) = (struct instr_level){NONE, PATH_OUTSIDE, PATH_ROOT};
}

/* Only in a region made for waiting was the time before the record spent on it. */
static void take_over(struct scanner *scanner, uint64_t key, enum wait_kind kind, instr_ticks time)
{
    const struct region_traits *traits =
        traits_of(scanner->analysis, scanner->location, scanner_top(scanner)->path);
    if (wait_metric(kind, traits->waits_as) != METRIC_NONE) {
        struct thread_event takeover = {key, scanner_span(scanner, time), kind};
        instr_vec_push(&scanner->scan->takeovers, takeover);
    }
}

bool scan_thread_record(struct scanner *scanner, const struct instr_event *event)
{
    const struct instr_record *record = &event->record;
    struct process_scan *scan = scanner->scan;
    switch (record->kind) {
    case INSTR_RECORD_THREAD_ACQUIRE_LOCK:
        if (record->order > 1)
            take_over(scanner, lock_key(record, record->order - 1), LINK_LOCK, event->time);
        return true;
    case INSTR_RECORD_THREAD_RELEASE_LOCK:
        *instr_map_slot(&scan->releases, lock_key(record, record->order)) =
            point_pack(scanner_instant(scanner, event->time));
        return true;
    case INSTR_RECORD_THREAD_CREATE:
        create_thread(scanner, event);
        return true;
    case INSTR_RECORD_THREAD_BEGIN:
        if (scanner->thread > 0)
            begin_thread(scanner, event);
        return true;
    case INSTR_RECORD_THREAD_END:
        if (scanner->thread > 0)
            end_thread(scanner, event);
        return true;
    case INSTR_RECORD_THREAD_WAIT:
        take_over(scanner, thread_key(record), LINK_JOIN, event->time);
        return true;
    default:
        return false;
    }
}

void scan_threads_finish(struct process_scan *scan)
{
    instr_vec_each (takeover, &scan->takeovers) {
        bool is_join = takeover->kind == LINK_JOIN;
        const uint64_t *found =
            instr_map_find(is_join ? &scan->endings : &scan->releases, takeover->key);
        if (!found)
            continue;
        /* A lock that was free binds no one: another run could take it in another order. */
        struct point from = point_unpack(*found);
        bool was_held =
            call_at(scan->analysis, from)->enter > call_at(scan->analysis, takeover->at)->enter;
        if (from.location != takeover->at.location && (is_join || was_held))
            instr_vec_push(&scan->process->handoffs,
                           (struct handoff){takeover->at, from, takeover->kind});
    }
}
