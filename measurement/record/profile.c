#include "measurement/record/profile.h"

#include "measurement/record/counting.h"
#include "measurement/record/tree.h"
#include "trace/format/polls.h"

static void charge_counters(struct instr_counting *counting, struct instr_profile_node *node)
{
    instr_counting_read(counting);
    for (uint32_t i = 0; i < counting->count; i++) {
        node->counters[i] += counting->values[i] - counting->charged[i];
        counting->charged[i] = counting->values[i];
    }
}

/* Gives what has passed since the last event to the node that was open, and opens `next`. The root
 * collects what passes outside all regions. */
INSTR_INLINE void switch_to(struct instr_thread *thread, uint32_t next)
{
    struct instr_profile_header *header = thread->tree.header;
    struct instr_profile_node *node = instr_tree_node(&thread->tree, header->current);
    node->ticks += thread->last_time - header->last_time;
    header->last_time = thread->last_time;
    header->current = next;
    if (thread->counting)
        charge_counters(thread->counting, node);
}

static void add_quantities(struct instr_thread *thread, uint32_t node,
                           const struct instr_attribute *attributes, size_t count)
{
    for (size_t i = 0; i < count; i++)
        if (attributes[i].type == INSTR_TYPE_DOUBLE)
            instr_tree_add_quantity(thread, node, attributes[i].id,
                                    instr_bits_double(attributes[i].value));
}

bool instr_profile_enter(struct instr_thread *thread, const struct instr_attribute *attributes,
                         size_t count)
{
    struct instr_frame *frame = &thread->frames[thread->depth + 1];
    frame->node =
        instr_tree_child(thread, frame[-1].node, INSTR_NODE_REGION, instr_tree_region_key(frame));
    if (!frame->node)
        return false;
    switch_to(thread, frame->node);
    instr_tree_node(&thread->tree, frame->node)->visits++;
    thread->depth++;
    if (count) {
        struct instr_profile_node *node = instr_tree_node(&thread->tree, frame->node);
        struct instr_polls polls;
        if (instr_unfold_polls(attributes, count, &node->visits,
                               &instr_tree_node(&thread->tree, frame[-1].node)->ticks, &polls))
            node->ticks += polls.ticks;
        add_quantities(thread, frame->node, attributes, count);
    }
    return true;
}

void instr_profile_leave(struct instr_thread *thread, const struct instr_attribute *attributes,
                         size_t count)
{
    const struct instr_frame *frame = &thread->frames[thread->depth--];
    switch_to(thread, thread->depth > INSTR_ROOT_DEPTH ? frame[-1].node : 0);

    struct instr_profile_node *node = instr_tree_node(&thread->tree, frame->node);
    uint64_t length = thread->last_time - frame->entered;
    if (length > node->longest)
        node->longest = length;
    if (length && (length < node->shortest || !node->shortest))
        node->shortest = length;
    if (count)
        add_quantities(thread, frame->node, attributes, count);
}

static void add_sum(struct instr_thread *thread, enum instr_profile_sum sum, uint64_t amount)
{
    if (amount && thread->depth > INSTR_ROOT_DEPTH)
        instr_tree_add_quantity(thread, thread->frames[thread->depth].node, sum, (double)amount);
}

void instr_profile_record(struct instr_thread *thread, const struct instr_record *record)
{
    switch (record->kind) {
    case INSTR_RECORD_MPI_SEND:
    case INSTR_RECORD_MPI_ISEND:
        add_sum(thread, INSTR_SUM_P2P_SENT, record->bytes);
        add_sum(thread, record->bytes ? INSTR_SUM_SENDS : INSTR_SUM_EMPTY_SENDS, 1);
        break;
    case INSTR_RECORD_MPI_RECV:
    case INSTR_RECORD_MPI_IRECV:
        add_sum(thread, INSTR_SUM_P2P_RECEIVED, record->bytes);
        add_sum(thread, record->bytes ? INSTR_SUM_RECEIVES : INSTR_SUM_EMPTY_RECEIVES, 1);
        break;
    case INSTR_RECORD_MPI_COLLECTIVE_END:
    case INSTR_RECORD_NON_BLOCKING_COLLECTIVE_COMPLETE:
        if (record->operation == INSTR_OP_CREATE_HANDLE)
            break;
        add_sum(thread, INSTR_SUM_COLLECTIVE_SENT, record->bytes);
        add_sum(thread, INSTR_SUM_COLLECTIVE_RECEIVED, record->bytes_received);
        add_sum(thread,
                record->bytes || record->bytes_received ? INSTR_SUM_COLLECTIVES
                                                        : INSTR_SUM_EMPTY_COLLECTIVES,
                1);
        break;
    case INSTR_RECORD_RMA_ATOMIC:
        add_sum(thread, INSTR_SUM_RMA_GET, record->bytes_received);
        add_sum(thread, INSTR_SUM_RMA_PUT, record->bytes);
        add_sum(thread, INSTR_SUM_RMA_TRANSFERS, 1);
        break;
    case INSTR_RECORD_RMA_PUT:
        add_sum(thread, INSTR_SUM_RMA_PUT, record->bytes);
        add_sum(thread, INSTR_SUM_RMA_TRANSFERS, 1);
        break;
    case INSTR_RECORD_RMA_GET:
        add_sum(thread, INSTR_SUM_RMA_GET, record->bytes);
        add_sum(thread, INSTR_SUM_RMA_TRANSFERS, 1);
        break;
    case INSTR_RECORD_IO_OPERATION_BEGIN:
        /* The record of its completion has the true size, but not the direction. */
        add_sum(thread,
                record->operation == INSTR_IO_READ ? INSTR_SUM_FILE_READ : INSTR_SUM_FILE_WRITTEN,
                record->bytes);
        break;
    default:
        break;
    }
}

void instr_profile_settle(struct instr_thread *thread, uint64_t time)
{
    if (!thread->tree.header || time < thread->last_time)
        return;
    thread->last_time = time;
    switch_to(thread, thread->tree.header->current);
    for (size_t depth = thread->depth; depth > INSTR_ROOT_DEPTH; depth--) {
        const struct instr_frame *frame = &thread->frames[depth];
        struct instr_profile_node *node = instr_tree_node(&thread->tree, frame->node);
        if (time - frame->entered > node->longest)
            node->longest = time - frame->entered;
    }
}
