#include "trace/windows/tree.h"

#include "trace/format/gaps.h"

#include <errno.h>
#include <sys/mman.h>

enum { MOST_NODES = 1 << 20, LEAST_ROOM = 64 };

bool instr_sieve_reserve(struct instr_sieve *sieve, void *items, size_t *room, size_t count,
                         size_t size)
{
    if (count <= *room)
        return true;
    size_t wanted = *room ? *room : LEAST_ROOM;
    while (wanted < count)
        wanted *= 2;
    void *pages;
    memcpy((void *)&pages, items, sizeof pages);
    pages = *room ? mremap(pages, *room * size, wanted * size, MREMAP_MAYMOVE)
                  : mmap(NULL, wanted * size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS,
                         -1, 0);
    if (pages == MAP_FAILED) {
        sieve->error = ENOMEM;
        return false;
    }
    memcpy(items, (void *)&pages, sizeof pages);
    *room = wanted;
    return true;
}

static void release(void *pages, size_t size)
{
    if (size > 0)
        munmap(pages, size);
}

void instr_sieve_free(struct instr_sieve *sieve)
{
    release(sieve->scopes, sieve->scope_room * sizeof *sieve->scopes);
    release(sieve->closed, sieve->closed_room * sizeof *sieve->closed);
    release(sieve->nodes, sieve->node_room * sizeof *sieve->nodes);
    release(sieve->table, sieve->table_size * sizeof *sieve->table);
    release(sieve->classes, sieve->class_room);
    release(sieve->increases, sieve->increase_room * sizeof *sieve->increases);
    *sieve =
        (struct instr_sieve){sieve->plan, sieve->sink, sieve->class_of, sieve->context, .error = 0};
}

static bool make_room(struct instr_sieve *sieve, size_t count)
{
    size_t old_size = sieve->table_size;
    if (!instr_sieve_reserve(sieve, (void *)&sieve->nodes, &sieve->node_room, count,
                             sizeof *sieve->nodes) ||
        !instr_sieve_reserve(sieve, (void *)&sieve->table, &sieve->table_size, 4 * count,
                             sizeof *sieve->table))
        return false;
    if (sieve->table_size == old_size)
        return true;
    memset(sieve->table, 0, sieve->table_size * sizeof *sieve->table);
    for (uint32_t i = 1; i < sieve->node_count; i++)
        sieve->table[instr_gap_slot(sieve, sieve->nodes[i].key)] = i;
    return true;
}

void instr_gap_clear(struct instr_sieve *sieve)
{
    sieve->node_count = 0;
    if (!make_room(sieve, 1))
        return;
    memset(sieve->table, 0, sieve->table_size * sizeof *sieve->table);
    if (sieve->increase_room)
        memset(sieve->increases, 0, sieve->increase_room * sizeof *sieve->increases);
    memcpy(sieve->counters_before, sieve->counters, sieve->counter_count * sizeof(uint64_t));
    sieve->nodes[sieve->node_count++] = (struct instr_gap_node){0};
}

uint32_t instr_gap_add(struct instr_sieve *sieve, uint32_t parent, uint64_t key)
{
    if (sieve->node_count == MOST_NODES || !make_room(sieve, sieve->node_count + 1))
        return 0;
    uint32_t index = (uint32_t)sieve->node_count++;
    struct instr_gap_node *nodes = sieve->nodes;
    nodes[index] = (struct instr_gap_node){.key = key, .parent = parent};
    *(nodes[parent].last_child ? &nodes[nodes[parent].last_child].next
                               : &nodes[parent].first_child) = index;
    nodes[parent].last_child = sieve->table[instr_gap_slot(sieve, key)] = index;
    return index;
}

/* What is left of a record when its like are added up. False for one that tells nothing then. */
static bool reduce(struct instr_sieve *sieve, struct instr_record *record)
{
    switch (record->kind) {
    case INSTR_RECORD_MPI_SEND:
    case INSTR_RECORD_MPI_ISEND:
    case INSTR_RECORD_MPI_RECV:
    case INSTR_RECORD_MPI_IRECV:
        record->kind =
            record->kind >= INSTR_RECORD_MPI_RECV ? INSTR_RECORD_MPI_RECV : INSTR_RECORD_MPI_SEND;
        record->tag = instr_tag_class(record->tag);
        return true;
    case INSTR_RECORD_MPI_COLLECTIVE_END:
    case INSTR_RECORD_NON_BLOCKING_COLLECTIVE_COMPLETE:
        record->kind = INSTR_RECORD_MPI_COLLECTIVE_END;
        record->root = INSTR_ROOT_NONE;
        return record->operation < INSTR_OP_CREATE_HANDLE;
    case INSTR_RECORD_RMA_PUT:
    case INSTR_RECORD_RMA_GET:
    case INSTR_RECORD_RMA_ATOMIC:
    case INSTR_RECORD_RMA_REQUEST_LOCK:
    case INSTR_RECORD_RMA_RELEASE_LOCK:
        record->peer = 0;
        return true;
    case INSTR_RECORD_RMA_COLLECTIVE_END:
    case INSTR_RECORD_RMA_GROUP_SYNC:
    case INSTR_RECORD_THREAD_CREATE:
        return true;
    case INSTR_RECORD_IO_OPERATION_BEGIN:
        /* A blocking one has its true size when it completes. */
        sieve->io = record->flags & INSTR_IO_NON_BLOCKING ? (struct instr_record){0} : *record;
        record->flags = 0;
        return !sieve->io.kind;
    case INSTR_RECORD_IO_OPERATION_COMPLETE:
        sieve->io.bytes = record->bytes == UINT64_MAX ? 0 : record->bytes;
        *record = sieve->io;
        record->flags = sieve->io.kind = 0;
        return record->kind;
    case INSTR_RECORD_IO_CREATE_HANDLE:
    case INSTR_RECORD_IO_DESTROY_HANDLE:
    case INSTR_RECORD_IO_OPERATION_TEST:
        *record = (struct instr_record){INSTR_RECORD_IO_OPERATION_TEST, .file = record->file};
        return true;
    default:
        return record->kind == INSTR_RECORD_BUFFER_FLUSH ||
               record->kind == INSTR_RECORD_MEASUREMENT_ON_OFF;
    }
}

static struct instr_gap_node *child_of(struct instr_sieve *sieve, uint32_t parent, uint64_t key)
{
    uint32_t index = instr_gap_find(sieve, key);
    index = index ? index : instr_gap_add(sieve, parent, key);
    return index ? &sieve->nodes[index] : NULL;
}

void instr_gap_fold_record(struct instr_sieve *sieve, const struct instr_raw_event *event)
{
    struct instr_record record = event->record;
    if (!reduce(sieve, &record))
        return;
    /* A message without bytes counts as a synchronization. */
    uint64_t emptiness = record.kind == INSTR_RECORD_IO_OPERATION_BEGIN
                             ? 0
                             : !record.bytes + 2 * !record.bytes_received;
    uint64_t origin = instr_raw_attribute(event, INSTR_ATTRIBUTE_ORIGIN, 0);
    uint32_t parent = sieve->scopes[sieve->depth].node;
    struct instr_gap_node *node =
        child_of(sieve, parent,
                 instr_gap_key(parent, (uint64_t)record.comm << 8 | record.kind,
                               ((uint64_t)record.peer << 32 | record.tag) ^
                                   instr_hash(origin << 10 | emptiness << 8 | record.operation)));
    if (!node)
        return;
    record.bytes += node->record.bytes;
    record.bytes_received += node->record.bytes_received;
    record.request = record.kind == INSTR_RECORD_THREAD_CREATE ? UINT64_MAX : 0;
    node->record = record;
    node->scope.origin = origin;
    node->count += instr_raw_attribute(event, INSTR_ATTRIBUTE_POLL_COUNT, 1);
    if (record.kind == INSTR_RECORD_BUFFER_FLUSH && event->record.stop_time > sieve->now) {
        node->ticks += event->record.stop_time - sieve->now;
        sieve->now = event->record.stop_time;
    }
}

static struct instr_gap_node *leave_of(struct instr_sieve *sieve, uint32_t parent, uint32_t id,
                                       uint64_t detail)
{
    struct instr_gap_node *node = child_of(
        sieve, parent, instr_gap_key(parent, (uint64_t)id << 8 | INSTR_RECORD_LEAVE, detail));
    if (node) {
        node->record.kind = INSTR_RECORD_LEAVE;
        node->amount.id = id;
    }
    return node;
}

void instr_gap_fold_attributes(struct instr_sieve *sieve, uint32_t parent,
                               const struct instr_raw_event *event)
{
    struct instr_gap_node *node;
    if (sieve->nodes[parent].scope.kind != INSTR_RECORD_ENTER)
        return;
    for (uint32_t i = 0; i < event->attribute_count; i++) {
        struct instr_attribute attribute = event->attributes[i];
        if (attribute.type == INSTR_TYPE_DOUBLE &&
            (node = leave_of(sieve, parent, attribute.id, 0))) {
            attribute.value = instr_double_bits(instr_bits_double(attribute.value) +
                                                instr_bits_double(node->amount.value));
            node->amount = attribute;
        }
    }
    /* A probe's Leave names a peer too, and is no meeting. */
    uint64_t comm = instr_raw_attribute(event, INSTR_ATTRIBUTE_COMM, UINT64_MAX);
    uint32_t tag = (uint32_t)instr_raw_attribute(event, INSTR_ATTRIBUTE_TAG, INSTR_NO_ID);
    if (comm < INSTR_NO_ID &&
        instr_raw_attribute(event, INSTR_ATTRIBUTE_PEER, UINT64_MAX) == UINT64_MAX &&
        (node = leave_of(sieve, parent, INSTR_ATTRIBUTE_COMM, comm << 32 | tag))) {
        node->amount = (struct instr_attribute){INSTR_ATTRIBUTE_COMM, INSTR_TYPE_COMM, comm};
        node->record.tag = tag;
        node->count += instr_raw_attribute(event, INSTR_ATTRIBUTE_POLL_COUNT, 1);
    }
}

/* A new thread on a location that is used again counts from zero, which is no increase. */
void instr_gap_read_counters(struct instr_sieve *sieve, const struct instr_raw_event *event)
{
    size_t size = event->value_count * sizeof(uint64_t);
    if (sieve->counter_count == 0) {
        sieve->counter_count = event->value_count;
        sieve->counter_set = event->record.counter_set;
        memcpy(sieve->counters_before, event->values, size);
        memcpy(sieve->counters, event->values, size);
    }
    if (event->value_count != sieve->counter_count)
        return;
    size_t first = (size_t)sieve->scopes[sieve->depth].node * event->value_count;
    if (sieve->is_in_gap &&
        instr_sieve_reserve(sieve, (void *)&sieve->increases, &sieve->increase_room,
                            first + event->value_count, sizeof(uint64_t))) {
        for (uint32_t i = 0; i < event->value_count; i++)
            if (event->values[i] > sieve->counters[i])
                sieve->increases[first + i] += event->values[i] - sieve->counters[i];
    }
    memcpy(sieve->counters, event->values, size);
}
