/* Writes a gap: it closes what was open, goes once through the tree, and opens what is open now.
 * The times in between add up to the gap's length. */
#include "trace/windows/tree.h"

struct writer {
    const struct instr_sieve *sieve;
    struct instr_sink *sink;
    uint64_t time;
    uint64_t counters[INSTR_MAX_COUNTERS];
};

static struct instr_attribute number(uint32_t id, uint64_t value)
{
    return (struct instr_attribute){id, INSTR_TYPE_UINT64, value};
}

static struct instr_record record_of(const struct instr_scope *scope)
{
    struct instr_record record = {scope->kind, .paradigm = scope->paradigm, .region = scope->id,
                                  .sequence = scope->mark};
    record.threads = scope->kind == INSTR_RECORD_THREAD_FORK ? scope->number : scope->variant;
    record.generation = scope->number;
    return record;
}

/* `extra` is the time of polls for a visit, and the barriers that were passed for a team. */
static void open_scope(struct writer *writer, const struct instr_scope *scope, uint64_t count,
                       uint64_t extra)
{
    struct instr_attribute attributes[3] = {number(INSTR_ATTRIBUTE_POLL_COUNT, count)};
    size_t used = count != 1;
    bool is_visit = scope->kind == INSTR_RECORD_ENTER;
    if (extra && count == 1 && is_visit)
        used = 1;
    if (extra)
        attributes[used++] =
            number(is_visit ? INSTR_ATTRIBUTE_POLL_TICKS : INSTR_ATTRIBUTE_BARRIERS, extra);
    if (is_visit && scope->variant)
        attributes[used++] = (struct instr_attribute){INSTR_ATTRIBUTE_CALLSITE, INSTR_TYPE_CALLSITE,
                                                      scope->variant - 1};
    else if (scope->origin)
        attributes[used++] = number(INSTR_ATTRIBUTE_ORIGIN, scope->origin);
    struct instr_record record = record_of(scope);
    if (scope->kind != INSTR_RECORD_THREAD_JOIN)
        instr_sink_record(writer->sink, writer->time, &record, attributes, used);
}

static void close_scope(struct writer *writer, const struct instr_scope *scope)
{
    struct instr_record record = record_of(scope);
    record.kind =
        scope->kind == INSTR_RECORD_THREAD_BEGIN ? INSTR_RECORD_THREAD_END : scope->kind + 1;
    if (scope->kind != INSTR_RECORD_THREAD_JOIN)
        instr_sink_record(writer->sink, writer->time, &record, NULL, 0);
}
_Static_assert(INSTR_RECORD_LEAVE == INSTR_RECORD_ENTER + 1 &&
                   INSTR_RECORD_THREAD_JOIN == INSTR_RECORD_THREAD_FORK + 1 &&
                   INSTR_RECORD_THREAD_TEAM_END == INSTR_RECORD_THREAD_TEAM_BEGIN + 1,
               "a closing record follows its opening one");

/* A task is not ended: the one that it interrupted goes on. */
static void close_all(struct writer *writer, const struct instr_scope *scopes, size_t count)
{
    while (count-- > 0) {
        if (scopes[count].kind != INSTR_RECORD_THREAD_TASK_SWITCH) {
            close_scope(writer, &scopes[count]);
            continue;
        }
        struct instr_record earlier = {INSTR_RECORD_THREAD_TASK_SWITCH, .comm = scopes[count].id};
        size_t below = count;
        while (below > 0 && scopes[below - 1].kind == INSTR_RECORD_ENTER)
            below--;
        if (below > 0 && scopes[below - 1].kind == INSTR_RECORD_THREAD_TASK_SWITCH)
            earlier = record_of(&scopes[below - 1]);
        instr_sink_record(writer->sink, writer->time, &earlier, NULL, 0);
    }
}

/* A barrier that is still open has not been passed. */
static uint64_t barriers_passed(const struct instr_sieve *sieve, size_t team)
{
    uint64_t open = 0;
    size_t depth = team + 1;
    for (; depth <= sieve->depth && sieve->scopes[depth].kind != INSTR_RECORD_THREAD_TEAM_BEGIN;
         depth++) {
        const struct instr_scope *scope = &sieve->scopes[depth];
        open += scope->kind == INSTR_RECORD_ENTER && scope->id < sieve->class_room &&
                sieve->classes[scope->id] == INSTR_CLASS_BARRIER;
    }
    uint64_t entered = depth <= sieve->depth ? sieve->scopes[depth].mark : sieve->barriers;
    return entered - sieve->scopes[team].mark - open;
}

static void write_counters(struct writer *writer, const uint64_t *values)
{
    const struct instr_sieve *sieve = writer->sieve;
    uint8_t body[INSTR_MAX_EVENT_SIZE];
    if (sieve->counter_count > 0)
        instr_sink_put(writer->sink, writer->time, false, body,
                       (size_t)(instr_encode_metric(body, INSTR_SAME_TIME, sieve->counter_set,
                                                    values, sieve->counter_count) -
                                body));
}

/* A node's own time and counts come before its children's, since polls take theirs from it. */
static void pass_own(struct writer *writer, uint32_t index)
{
    const struct instr_sieve *sieve = writer->sieve;
    writer->time += sieve->nodes[index].ticks;
    size_t first = (size_t)index * sieve->counter_count;
    uint64_t any = 0;
    for (uint32_t i = 0; i < sieve->counter_count && first + i < sieve->increase_room; i++) {
        writer->counters[i] += sieve->increases[first + i];
        any |= sieve->increases[first + i];
    }
    if (any)
        write_counters(writer, writer->counters);
}

static void write_record(struct writer *writer, const struct instr_gap_node *node)
{
    struct instr_record record = node->record;
    struct instr_attribute attributes[3] = {number(INSTR_ATTRIBUTE_POLL_COUNT, node->count),
                                            number(INSTR_ATTRIBUTE_ORIGIN, node->scope.origin)};
    size_t used = 1 + (node->scope.origin != 0);
    const struct instr_scope *around = &writer->sieve->nodes[node->parent].scope;
    if (record.kind == INSTR_RECORD_LEAVE) {
        record.region = around->id;
        attributes[used++] = node->amount;
        if (node->amount.id == INSTR_ATTRIBUTE_COMM && record.tag != INSTR_NO_ID)
            attributes[used++] =
                (struct instr_attribute){INSTR_ATTRIBUTE_TAG, INSTR_TYPE_UINT32, record.tag};
    } else if (record.kind == INSTR_RECORD_BUFFER_FLUSH) {
        record.stop_time = writer->time + node->ticks;
    }
    instr_sink_record(writer->sink, writer->time, &record, attributes, used);
    writer->time += node->ticks;
    if (record.kind == INSTR_RECORD_LEAVE)
        open_scope(writer, around, 0, 0);
    if (record.kind == INSTR_RECORD_IO_OPERATION_BEGIN) {
        record.kind = INSTR_RECORD_IO_OPERATION_COMPLETE;
        instr_sink_record(writer->sink, writer->time, &record, NULL, 0);
    }
}

static void write_tree(struct writer *writer)
{
    const struct instr_gap_node *nodes = writer->sieve->nodes;
    pass_own(writer, 0);
    for (uint32_t index = nodes[0].first_child; index;) {
        const struct instr_gap_node *node = &nodes[index];
        if (node->scope.kind) {
            open_scope(writer, &node->scope, node->count, node->poll_ticks);
            pass_own(writer, index);
        } else {
            write_record(writer, node);
        }
        if (node->first_child) {
            index = node->first_child;
            continue;
        }
        for (; index; index = nodes[index].parent) {
            if (nodes[index].scope.kind)
                close_scope(writer, &nodes[index].scope);
            if (nodes[index].next)
                break;
        }
        index = nodes[index].next;
    }
}

static void write_edge(struct writer *writer, enum instr_recording operation)
{
    struct instr_attribute length =
        number(INSTR_ATTRIBUTE_GAP_TICKS, writer->sieve->now - writer->sieve->gap_begin);
    struct instr_record record = {INSTR_RECORD_MEASUREMENT_ON_OFF, .operation = (uint8_t)operation};
    instr_sink_record(writer->sink, writer->time, &record, &length, 1);
}

void instr_gap_remember(struct instr_sieve *sieve)
{
    if (!instr_sieve_reserve(sieve, (void *)&sieve->closed, &sieve->closed_room, sieve->depth + 1,
                             sizeof *sieve->closed))
        return;
    sieve->closed_count = sieve->depth;
    memcpy(sieve->closed, sieve->scopes + 1, sieve->depth * sizeof *sieve->closed);
}

void instr_gap_write(const struct instr_sieve *sieve, struct instr_sink *sink)
{
    if (!sieve->is_in_gap)
        return;
    struct writer writer = {sieve, sink, sieve->gap_begin, {0}};
    memcpy(writer.counters, sieve->counters_before, sizeof writer.counters);
    write_edge(&writer, INSTR_RECORDING_OFF);
    write_counters(&writer, writer.counters);
    close_all(&writer, sieve->closed, sieve->closed_count);
    write_tree(&writer);
    for (size_t depth = 1; depth <= sieve->depth; depth++) {
        const struct instr_scope *scope = &sieve->scopes[depth];
        open_scope(&writer, scope, 0,
                   scope->kind == INSTR_RECORD_THREAD_TEAM_BEGIN ? barriers_passed(sieve, depth)
                                                                 : 0);
    }
    if (sieve->io.kind)
        instr_sink_record(sink, writer.time, &sieve->io, NULL, 0);
    write_counters(&writer, sieve->counters);
    write_edge(&writer, INSTR_RECORDING_ON);
}
