/* Follows what is open, and decides for each event whether it lies in a window. */
#include "trace/windows/tree.h"

#include "trace/format/wire.h"

#include <sys/param.h>

enum { MOST_REGIONS = 1 << 24, FURTHEST_PEEK = 6 };

enum instr_region_class instr_region_class(const char *name, uint32_t paradigm, uint32_t role)
{
    static const char *const pinned[] = {"MPI_Init", "MPI_Init_thread", "MPI_Finalize",
                                         "MPI_Session_init", "MPI_Session_finalize"};
    for (size_t i = 0; paradigm == INSTR_PARADIGM_MPI && name && i < sizeof pinned / sizeof *pinned;
         i++)
        if (strcmp(name, pinned[i]) == 0)
            return INSTR_CLASS_PINNED;
    if (paradigm == INSTR_PARADIGM_MPI)
        return INSTR_CLASS_CALL;
    if (paradigm == INSTR_PARADIGM_OPENMP)
        return role == INSTR_ROLE_BARRIER || role == INSTR_ROLE_IMPLICIT_BARRIER
                   ? INSTR_CLASS_BARRIER
                   : INSTR_CLASS_OPENMP;
    return role == INSTR_ROLE_FILE_IO || role == INSTR_ROLE_FILE_IO_METADATA ? INSTR_CLASS_IO
                                                                             : INSTR_CLASS_PLAIN;
}

static enum instr_region_class class_of(struct instr_sieve *sieve, uint32_t region)
{
    if (region >= MOST_REGIONS ||
        !instr_sieve_reserve(sieve, (void *)&sieve->classes, &sieve->class_room, region + 1, 1))
        return INSTR_CLASS_PLAIN;
    if (!sieve->classes[region])
        sieve->classes[region] = (uint8_t)sieve->class_of(sieve->context, region);
    return sieve->classes[region];
}

static bool has_class(struct instr_sieve *sieve, const struct instr_scope *scope,
                      enum instr_region_class first, enum instr_region_class last)
{
    return scope->kind == INSTR_RECORD_ENTER && class_of(sieve, scope->id) >= first &&
           class_of(sieve, scope->id) <= last;
}

/* As in the analyzer, a task's regions hang under the parallel region. Outside any team they hang
 * under the function that the outermost task interrupted. */
static uint32_t task_anchor(struct instr_sieve *sieve, size_t depth)
{
    const struct instr_scope *scopes = sieve->scopes;
    size_t below = depth - 1;
    for (size_t i = depth - 1; i > 0; i--) {
        if (scopes[i].kind == INSTR_RECORD_THREAD_TASK_SWITCH)
            return scopes[i].anchor;
        if (scopes[i].kind == INSTR_RECORD_THREAD_TEAM_BEGIN)
            return scopes[MIN(i + 1, depth - 1)].node;
    }
    while (below > 0 && has_class(sieve, &scopes[below], INSTR_CLASS_OPENMP, INSTR_CLASS_BARRIER))
        below--;
    return scopes[below].anchor;
}

static uint32_t node_for(struct instr_sieve *sieve, uint32_t parent, struct instr_scope scope)
{
    bool is_plain = scope.kind == INSTR_RECORD_ENTER && !scope.variant && !scope.number;
    uint64_t key = is_plain ? instr_visit_key(parent, scope.id)
                            : instr_gap_key(parent, (uint64_t)scope.id << 8 | scope.kind,
                                            ((uint64_t)scope.variant << 32 | scope.number) ^
                                                instr_hash(scope.origin));
    uint32_t node = instr_gap_find(sieve, key);
    if (!node && (node = instr_gap_add(sieve, parent, key)))
        sieve->nodes[node].scope = scope;
    return node;
}

/* The time after a team's end is kept apart from that before its begin. */
static void join(struct instr_sieve *sieve, struct instr_scope *fork)
{
    fork->is_joining = true;
    uint32_t node =
        sieve->is_in_gap && fork->anchor
            ? node_for(sieve, fork->anchor, (struct instr_scope){.kind = INSTR_RECORD_THREAD_JOIN})
            : 0;
    fork->node = node ? node : fork->node;
}

/* Gives a scope its nodes. Returns its own, or 0 if its time stays with the one around it. */
static uint32_t attach(struct instr_sieve *sieve, size_t depth)
{
    struct instr_scope *scope = &sieve->scopes[depth];
    bool is_task = scope->kind == INSTR_RECORD_THREAD_TASK_SWITCH;
    uint32_t node = is_task ? 0 : node_for(sieve, scope[-1].anchor, *scope);
    scope->node = node ? node : scope[-1].node;
    scope->anchor = node ? node : is_task ? task_anchor(sieve, depth) : scope[-1].anchor;
    if (scope->is_joining)
        join(sieve, scope);
    return node;
}

static void begin_gap(struct instr_sieve *sieve)
{
    sieve->is_in_gap = true;
    sieve->gap_begin = sieve->now;
    instr_gap_clear(sieve);
    for (size_t depth = 1; depth <= sieve->depth && !sieve->error; depth++)
        attach(sieve, depth);
    if (!sieve->error)
        instr_gap_remember(sieve);
}

static void pass_time(struct instr_sieve *sieve, uint64_t time)
{
    if (time <= sieve->now)
        return;
    if (sieve->is_in_gap)
        sieve->nodes[sieve->scopes[sieve->depth].node].ticks += time - sieve->now;
    sieve->now = time;
}

static void end_gap(struct instr_sieve *sieve)
{
    uint64_t before = sieve->sink->size;
    instr_gap_write(sieve, sieve->sink);
    sieve->gap_bytes += sieve->sink->size - before;
    sieve->is_in_gap = false;
    sieve->io.kind = 0;
}

static bool is_in_call(struct instr_sieve *sieve)
{
    for (size_t depth = sieve->depth; depth > 0; depth--)
        if (has_class(sieve, &sieve->scopes[depth], INSTR_CLASS_IO, INSTR_CLASS_PINNED))
            return true;
    return false;
}

/* Before an event at `time`. A gap is made only where it would hold some event. */
static void follow_plan(struct instr_sieve *sieve, uint64_t time)
{
    while (time >= sieve->edge && !sieve->error) {
        struct instr_window next =
            instr_plan_window(&sieve->plan, sieve->is_in_gap ? sieve->now : sieve->edge);
        if (sieve->is_in_gap && next.begin > time) {
            sieve->edge = next.begin;
        } else if (sieve->is_in_gap) {
            pass_time(sieve, next.begin);
            end_gap(sieve);
            sieve->edge = next.end;
        } else if (next.begin <= time) {
            sieve->edge = next.end;
        } else if (is_in_call(sieve)) {
            return;
        } else {
            pass_time(sieve, sieve->edge);
            begin_gap(sieve);
        }
        if (sieve->edge == UINT64_MAX)
            return;
    }
}

static void push(struct instr_sieve *sieve, struct instr_scope scope,
                 const struct instr_raw_event *event)
{
    if (!instr_sieve_reserve(sieve, (void *)&sieve->scopes, &sieve->scope_room, sieve->depth + 3,
                             sizeof scope))
        return;
    scope.kind = event->record.kind;
    sieve->scopes[++sieve->depth] = scope;
    uint32_t node = sieve->is_in_gap ? attach(sieve, sieve->depth) : 0;
    if (!node)
        return;
    sieve->nodes[node].count += instr_raw_attribute(event, INSTR_ATTRIBUTE_POLL_COUNT, 1);
    sieve->nodes[node].poll_ticks += instr_raw_attribute(event, INSTR_ATTRIBUTE_POLL_TICKS, 0);
    if (event->attribute_count > 0)
        instr_gap_fold_attributes(sieve, node, event);
}

/* 1 + the id in the next record whose kind lies in a range, if that comes soon; otherwise 0. */
static uint32_t peek(struct instr_stream stream, uint8_t first, uint8_t last)
{
    struct instr_raw_event event;
    for (int i = 0; i < FURTHEST_PEEK && instr_stream_next(&stream, &event); i++) {
        if (event.record.kind >= first && event.record.kind <= last)
            return event.record.region + 1;
        if (event.record.kind == INSTR_RECORD_ENTER || event.record.kind == INSTR_RECORD_LEAVE)
            break;
    }
    return 0;
}

/* The innermost open scope of that kind, or 0. For a visit, it looks no further than a base. */
static size_t find_scope(const struct instr_sieve *sieve, uint8_t kind, uint32_t region)
{
    for (size_t depth = sieve->depth; depth > 0; depth--) {
        const struct instr_scope *scope = &sieve->scopes[depth];
        if (scope->kind == kind && (kind != INSTR_RECORD_ENTER || scope->id == region))
            return depth;
        if (kind == INSTR_RECORD_ENTER && scope->kind != kind)
            break;
    }
    return 0;
}

static void leave(struct instr_sieve *sieve, const struct instr_raw_event *event)
{
    size_t depth = find_scope(sieve, INSTR_RECORD_ENTER, event->record.region);
    if (depth == 0)
        return;
    if (sieve->is_in_gap && event->attribute_count > 0)
        instr_gap_fold_attributes(sieve, sieve->scopes[depth].node, event);
    sieve->depth = depth - 1;
    sieve->io.kind = 0;
}

static void end_scope(struct instr_sieve *sieve, uint8_t opener)
{
    size_t depth = find_scope(sieve, opener, 0);
    if (depth == 0)
        return;
    sieve->depth = depth - 1;
    if (opener != INSTR_RECORD_THREAD_TEAM_BEGIN)
        return;
    sieve->barriers = sieve->scopes[depth].mark;
    if (sieve->scopes[depth - 1].kind == INSTR_RECORD_THREAD_FORK)
        join(sieve, &sieve->scopes[depth - 1]);
}

/* The tasks above one that goes on have ended, or have left their regions. */
static void follow_task(struct instr_sieve *sieve, const struct instr_raw_event *event)
{
    const struct instr_record *task = &event->record;
    size_t above = sieve->depth + 1, depth = sieve->depth;
    for (; depth > 0 && sieve->scopes[depth].kind != INSTR_RECORD_THREAD_TEAM_BEGIN; depth--) {
        const struct instr_scope *scope = &sieve->scopes[depth];
        if (scope->kind != INSTR_RECORD_THREAD_TASK_SWITCH)
            continue;
        if (scope->variant == task->creator && scope->number == task->generation)
            break;
        above = depth;
    }
    bool is_open = sieve->scopes[depth].kind == INSTR_RECORD_THREAD_TASK_SWITCH;
    if (task->kind == INSTR_RECORD_THREAD_TASK_COMPLETE)
        sieve->depth = is_open ? depth - 1 : sieve->depth;
    else if (is_open || task->generation == 0)
        sieve->depth = above - 1;
    else
        push(sieve,
             (struct instr_scope){.id = task->comm, task->creator, .number = task->generation},
             event);
}

static void follow(struct instr_sieve *sieve, const struct instr_raw_event *event,
                   struct instr_stream rest)
{
    const struct instr_record *record = &event->record;
    struct instr_scope scope = {.id = record->region,
                                .origin = instr_raw_attribute(event, INSTR_ATTRIBUTE_ORIGIN, 0)};
    switch (record->kind) {
    case INSTR_RECORD_ENTER:
        scope.variant =
            (uint32_t)(instr_raw_attribute(event, INSTR_ATTRIBUTE_CALLSITE, UINT64_MAX) + 1);
        sieve->barriers += class_of(sieve, scope.id) == INSTR_CLASS_BARRIER;
        if (class_of(sieve, scope.id) == INSTR_CLASS_IO)
            scope.number =
                peek(rest, INSTR_RECORD_IO_CREATE_HANDLE, INSTR_RECORD_IO_OPERATION_CANCELLED);
        push(sieve, scope, event);
        break;
    case INSTR_RECORD_THREAD_FORK:
        scope.variant = peek(rest, INSTR_RECORD_ENTER, INSTR_RECORD_ENTER);
        scope.paradigm = record->paradigm;
        scope.number = record->threads;
        push(sieve, scope, event);
        break;
    case INSTR_RECORD_THREAD_TEAM_BEGIN:
        scope.mark = sieve->barriers;
        sieve->barriers += instr_raw_attribute(event, INSTR_ATTRIBUTE_BARRIERS, 0);
        push(sieve, scope, event);
        break;
    case INSTR_RECORD_THREAD_BEGIN:
        scope.mark = record->sequence;
        push(sieve, scope, event);
        break;
    case INSTR_RECORD_LEAVE:
        leave(sieve, event);
        break;
    case INSTR_RECORD_THREAD_JOIN:
        end_scope(sieve, INSTR_RECORD_THREAD_FORK);
        break;
    case INSTR_RECORD_THREAD_TEAM_END:
        end_scope(sieve, INSTR_RECORD_THREAD_TEAM_BEGIN);
        break;
    case INSTR_RECORD_THREAD_END:
        end_scope(sieve, INSTR_RECORD_THREAD_BEGIN);
        break;
    case INSTR_RECORD_THREAD_TASK_SWITCH:
    case INSTR_RECORD_THREAD_TASK_COMPLETE:
        follow_task(sieve, event);
        break;
    case INSTR_RECORD_METRIC:
        instr_gap_read_counters(sieve, event);
        break;
    default:
        if (sieve->is_in_gap)
            instr_gap_fold_record(sieve, event);
        else if (record->kind == INSTR_RECORD_BUFFER_FLUSH)
            pass_time(sieve, record->stop_time);
    }
}

static bool is_pinned(struct instr_sieve *sieve, const struct instr_record *record)
{
    return record->kind == INSTR_RECORD_PROGRAM_BEGIN || record->kind == INSTR_RECORD_PROGRAM_END ||
           (record->kind == INSTR_RECORD_ENTER &&
            class_of(sieve, record->region) == INSTR_CLASS_PINNED);
}

static void take(struct instr_sieve *sieve, const struct instr_raw_event *event,
                 struct instr_stream rest)
{
    const struct instr_record *record = &event->record;
    bool is_edge = record->kind == INSTR_RECORD_MEASUREMENT_ON_OFF &&
                   instr_raw_attribute(event, INSTR_ATTRIBUTE_GAP_TICKS, UINT64_MAX) != UINT64_MAX;
    if (!sieve->has_begun)
        sieve->now = sieve->edge = rest.time;
    sieve->has_begun = true;
    bool needs_window = !sieve->is_reading_gap && is_pinned(sieve, record);
    if (!sieve->is_reading_gap && (sieve->is_in_gap || !needs_window))
        follow_plan(sieve, rest.time);
    pass_time(sieve, rest.time);
    if (is_edge) {
        sieve->is_reading_gap = record->operation == INSTR_RECORDING_OFF;
        if (sieve->is_reading_gap && !sieve->is_in_gap)
            begin_gap(sieve);
        sieve->edge = sieve->is_reading_gap ? UINT64_MAX : sieve->now;
        return;
    }
    if (needs_window && sieve->is_in_gap) {
        end_gap(sieve);
        sieve->edge = sieve->now;
    }
    if (sieve->error)
        return;
    if (!sieve->is_in_gap)
        instr_sink_put(sieve->sink, sieve->now, event->has_time, event->body, event->size);
    follow(sieve, event, rest);
}

/* Nearly every event of a long run is a plain Enter or Leave in a gap. Stops before any other. */
static void fold_quickly(struct instr_sieve *sieve, struct instr_stream *stream)
{
    enum { LONGEST = INSTR_TIME_SIZE + 2 + sizeof(uint32_t) };
    const uint8_t *at = stream->at, *end = stream->end;
    struct instr_scope *top = &sieve->scopes[sieve->depth];
    const struct instr_scope *highest = sieve->scopes + sieve->scope_room - 3;
    struct instr_gap_node *nodes = sieve->nodes;
    uint64_t now = sieve->now, edge = sieve->edge, barriers = sieve->barriers;
    while (end - at >= LONGEST) {
        uint64_t time = now;
        uint32_t region;
        const uint8_t *record = at;
        if (at[0] == INSTR_MARK_TIME) {
            memcpy(&time, at + 1, sizeof time);
            record += INSTR_TIME_SIZE;
        } else if (stream->time != now) {
            break;
        }
        unsigned kind = record[0], size = record[1];
        memcpy(&region, record + 2, sizeof region);
        if (size > sizeof region || time >= edge || time < now)
            break;
        region &= (uint32_t)((UINT64_C(1) << 8 * size) - 1);
        if (kind == INSTR_RECORD_LEAVE && top->id == region && top->kind == INSTR_RECORD_ENTER) {
            nodes[top--->node].ticks += time - now;
        } else {
            uint32_t node =
                kind == INSTR_RECORD_ENTER && top < highest && region < sieve->class_room
                    ? instr_gap_find(sieve, instr_visit_key(top->anchor, region))
                    : 0;
            if (!node || sieve->classes[region] == INSTR_CLASS_IO ||
                sieve->classes[region] == INSTR_CLASS_PINNED)
                break;
            barriers += sieve->classes[region] == INSTR_CLASS_BARRIER;
            nodes[top->node].ticks += time - now;
            nodes[node].count++;
            *++top = (struct instr_scope){node, node, region, .kind = INSTR_RECORD_ENTER};
        }
        stream->time = now = time;
        at = record + 2 + size;
    }
    stream->at = at;
    sieve->depth = (size_t)(top - sieve->scopes);
    sieve->now = now;
    sieve->barriers = barriers;
}

int instr_sieve_feed(struct instr_sieve *sieve, struct instr_stream stream)
{
    instr_sieve_reserve(sieve, (void *)&sieve->scopes, &sieve->scope_room, 3,
                        sizeof *sieve->scopes);
    for (struct instr_raw_event event; !sieve->error;) {
        if (sieve->is_in_gap)
            fold_quickly(sieve, &stream);
        if (!instr_stream_next(&stream, &event))
            break;
        take(sieve, &event, stream);
    }
    return sieve->error ? sieve->error : sieve->sink->error;
}
