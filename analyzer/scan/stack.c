/* A location's call paths, and the cutting of its time into calls and slices. */
#include "analyzer/scan/scanner.h"

/* A damaged timestamp must not turn into millions of slices. */
#define LONGEST_GAP ((instr_ticks)1 << 53)

/* They are searched one by one. Any more between two calls pass for work. */
enum { MOST_FOLDED = 256 };

void scanner_count(struct scanner *scanner, uint32_t column, double value)
{
    location_add(scanner->location, column, scanner_top(scanner)->path, value);
}

void scanner_fault(struct scanner *scanner, enum fault_kind kind, uint32_t detail)
{
    process_fault(scanner->scan->process, kind, scanner->index, detail, 0);
}

void scanner_skip(struct scanner *scanner, unsigned record_kind)
{
    struct process *process = scanner->scan->process;
    instr_vec_each (skipped, &process->skipped) {
        if (skipped->kind == record_kind) {
            skipped->count++;
            return;
        }
    }
    instr_vec_push(&process->skipped, (struct skipped_records){record_kind, 1});
}

void scanner_report_damage(struct scanner *scanner, const char *text)
{
    struct process *process = scanner->scan->process;
    if (process->damage.count > 0)
        return;
    instr_vec_resize(&process->damage, strlen(text) + 1);
    memcpy(process->damage.items, text, process->damage.count);
}

void scanner_refuse(struct scanner *scanner, const char *what, int limit)
{
    struct instr_error err;
    instr_fail(&err, instr_decoder_path(&scanner->decoder), 0,
               "more than %d %s, which is the analyzer's limit", limit, what);
    scanner->scan->process->damage.count = 0;
    scanner_report_damage(scanner, err.text);
    scanner->scan->process->facts.is_refused = true;
}

uint32_t scanner_graft(struct scanner *scanner, uint32_t location, uint32_t path)
{
    if (path <= PATH_ROOT)
        return PATH_ROOT;
    uint64_t key = point_pack((struct point){location, path});
    const uint64_t *known = instr_map_find(&scanner->grafts, key);
    if (known)
        return *known;
    struct path original = scanner->analysis->locations[location].paths.items[path];
    uint32_t parent = scanner_graft(scanner, location, original.parent);
    uint32_t copy = scanner_child(scanner, parent, original.region, original.site);
    *instr_map_slot(&scanner->grafts, key) = copy;
    return copy;
}

static inline void add_slices(struct location *location, uint32_t path, instr_ticks ticks)
{
    for (ticks = ticks_min(ticks, LONGEST_GAP); ticks > 0;) {
        instr_ticks part = ticks_min(ticks, SLICE_LIMIT);
        *instr_vec_add(&location->slices) = (struct slice){path, part};
        ticks -= part;
    }
}

/* Moves the pending time into the profile. */
static inline void settle(struct scanner *scanner, bool as_slices)
{
    struct location *location = scanner->location;
    for (size_t i = 0; i < scanner->pending.count; i++) {
        uint32_t id = scanner->pending.items[i];
        struct path *path = &location->paths.items[id];
        if (as_slices && id != PATH_OUTSIDE)
            add_slices(location, id, path->pending);
        path->time += path->pending;
        path->pending = 0;
        path->is_pending = false;
    }
    scanner->pending.count = 0;
}

void scanner_drop_pending(struct scanner *scanner)
{
    settle(scanner, false);
}

uint32_t scanner_open_call(struct scanner *scanner, uint32_t path)
{
    struct location *location = scanner->location;
    if (scanner->gap.is_open) {
        scanner->gap.path = path;
        return location->calls.count - 1;
    }
    if (scanner->open_call_depth)
        scanner_close_call(scanner, scanner->now);
    settle(scanner, true);
    scanner->folded.count = 0;
    if (location->calls.count >= MAX_RECORDS || location->slices.count >= MAX_RECORDS)
        scanner_refuse(scanner, "calls or stretches of work on one thread", MAX_RECORDS);
    *instr_vec_add(&location->calls) = (struct call){.enter = scanner->now,
                                                     .leave = scanner->now,
                                                     .path = path,
                                                     .is_cut = scanner->gap.is_resuming,
                                                     .slices_end = location->slices.count};
    scanner->gap.is_resuming = false;
    scanner->open_call_depth = scanner->stack.count;
    return location->calls.count - 1;
}

void scanner_close_call(struct scanner *scanner, instr_ticks time)
{
    if (scanner->gap.is_open) {
        scanner_charge_to(scanner, scanner->gap.path, time);
        return;
    }
    struct call *call = &instr_vec_last(&scanner->location->calls);
    instr_lane_advance(&scanner->location->lane, time, call->path);
    scanner->location->paths.items[call->path].time += time - scanner->now;
    settle(scanner, false);
    call->leave = scanner->now = time;
    scanner->open_call_depth = 0;
}

struct point scanner_span(struct scanner *scanner, instr_ticks time)
{
    uint32_t call = scanner_open_call(scanner, scanner_top(scanner)->path);
    scanner_close_call(scanner, time);
    return (struct point){scanner->index, call};
}

struct point scanner_instant(struct scanner *scanner, instr_ticks time)
{
    scanner_charge(scanner, time);
    return scanner_span(scanner, time);
}

/* Moves a path's pending time into the profile, and into no slice. */
static instr_ticks take_pending(struct path *path)
{
    instr_ticks ticks = path->pending;
    path->time += ticks;
    path->pending = 0;
    return ticks;
}

static struct folded *find_folded(const struct scanner *scanner, uint32_t path)
{
    instr_vec_each (folded, &scanner->folded)
        if (folded->path == path)
            return folded;
    return NULL;
}

void scanner_add_folded(struct scanner *scanner, uint32_t path, uint64_t polls)
{
    struct folded *known = find_folded(scanner, path);
    if (known)
        known->polls += polls;
    else if (path > PATH_ROOT && scanner->folded.count < MOST_FOLDED)
        instr_vec_push(&scanner->folded, {path, polls, 0});
}

/* Under `instr run` the loop's time lies outside all callers, with any work since the last call.
 * Only as much is taken as our probes need, which is about as long as a quick poll. */
static void take_unseen_loop(struct scanner *scanner, const struct folded *polls)
{
    struct path *paths = scanner->location->paths.items;
    uint32_t outer = paths[polls->path].parent;
    while (traits_of(scanner->analysis, scanner->location, outer)->kind == REGION_CALLER)
        outer = paths[outer].parent;
    if (outer == paths[polls->path].parent)
        return;
    instr_ticks own = paths[polls->path].pending;
    instr_ticks thin = polls->polls * (scanner->analysis->trace->ticks_per_second / 4000000);
    instr_ticks ticks = ticks_min(paths[outer].pending, ticks_min(own + own / 4, thin));
    location_add(scanner->location, METRIC_POLLING, polls->path, (double)ticks);
    paths[polls->path].pending += ticks;
    paths[outer].pending -= ticks;
}

/* The time of some polls. The functions that wrap them, and the loop that calls those, are a part
 * of them if they do nothing else. The thinnest wrappers hold only the time of our probes, which
 * the program would have spent polling, so that becomes the polls' in the profile too. */
static instr_ticks take_polling(struct scanner *scanner, const struct folded *polls)
{
    struct path *paths = scanner->location->paths.items;
    instr_ticks length = 0, microsecond = scanner->analysis->trace->ticks_per_second / 1000000;
    take_unseen_loop(scanner, polls);
    for (uint32_t id = polls->path; find_folded(scanner, id);) {
        struct path *outer = &paths[id = paths[id].parent];
        instr_ticks each = outer->pending / polls->polls;
        if (each <= microsecond / 4 && find_folded(scanner, id)) {
            location_add(scanner->location, METRIC_POLLING, polls->path, (double)outer->pending);
            paths[polls->path].pending += outer->pending;
            outer->pending = 0;
        } else if (each <= microsecond) {
            length += take_pending(outer);
        }
    }
    return length + take_pending(&paths[polls->path]);
}

/* The failed polls of each call path become one call, directly before the one that ends them, so
 * that they can wait like any other. */
static void gather_polls(struct scanner *scanner)
{
    struct location *location = scanner->location;
    size_t count = scanner->folded.count;
    instr_ticks length = 0;
    instr_vec_each (folded, &scanner->folded)
        length += folded->ticks = folded->polls ? take_polling(scanner, folded) : 0;
    for (size_t i = 0; i < count; i++) {
        struct folded polls = scanner->folded.items[i];
        if (!polls.polls)
            continue;
        uint32_t index = scanner_open_call(scanner, polls.path);
        scanner_close_call(scanner, scanner->now);
        struct call *call = &location->calls.items[index];
        call->enter = ticks_max(call[-1].leave, ticks_between(length, scanner->now));
        length -= polls.ticks;
        call->leave = ticks_max(call->enter, ticks_between(length, scanner->now));
        call->is_polling = true;
    }
}

struct point scanner_holder(struct scanner *scanner, instr_ticks time)
{
    if (scanner->open_call_depth == scanner->stack.count || scanner->gap.is_open)
        return (struct point){scanner->index, scanner->location->calls.count - 1};
    const struct instr_level *top = scanner_top(scanner);
    enum region_kind kind =
        top->region == NONE ? REGION_PLAIN : scanner->analysis->traits[top->region].kind;
    if (kind != REGION_MPI && kind != REGION_MPI_INIT && kind != REGION_MPI_FINALIZE &&
        kind != REGION_MPI_MEETING)
        return scanner_instant(scanner, time);
    if (scanner->folded.count > 0 && scanner->open_call_depth == 0)
        gather_polls(scanner);
    return (struct point){scanner->index, scanner_open_call(scanner, top->path)};
}

void scanner_unwind(struct scanner *scanner, uint32_t depth)
{
    if (scanner->open_call_depth > depth)
        scanner_close_call(scanner, scanner->now);
    for (; scanner->stack.count > depth; scanner->stack.count--) {
        if (scanner_top(scanner)->region != NONE)
            scanner_fault(scanner, FAULT_UNBALANCED, scanner_top(scanner)->region);
    }
}
