#include "trace/read/messages.h"

#include "trace/read/peers.h"

/* A request that stays open holds up no more than this many later messages. */
enum { MAX_WAITING = 1 << 16 };

struct instr_posted_message {
    struct instr_message_end end; /* `peer` is INSTR_NO_ID while there is no message */
    uint64_t request;
    bool is_open;
};

static struct instr_message_end end_of(struct instr_message_matcher *matcher, uint32_t location,
                                       const struct instr_event *event)
{
    const struct instr_record *record = &event->record;
    return (struct instr_message_end){
        .time = event->time,
        .bytes = record->bytes,
        .location = location,
        .peer = instr_trace_peer(matcher->trace, matcher->process, &matcher->remote_group,
                                 record->comm, record->peer),
        .comm = record->comm,
        .tag = record->tag,
        .is_send = record->kind == INSTR_RECORD_MPI_SEND || record->kind == INSTR_RECORD_MPI_ISEND,
    };
}

static void hand_over(struct instr_message_matcher *matcher, struct instr_message_end *end)
{
    if (end->peer == INSTR_NO_ID)
        return;
    uint64_t sender = end->is_send ? matcher->process : end->peer;
    uint64_t receiver = end->is_send ? end->peer : matcher->process;
    uint64_t envelope =
        instr_hash(instr_hash(sender << 32 | receiver) ^ ((uint64_t)end->comm << 32 | end->tag));
    /* A process that writes to itself counts its sends and its receives apart. */
    uint64_t *count = instr_map_slot(&matcher->count, end->is_send ? envelope : ~envelope);
    end->id = instr_hash(instr_hash(envelope) + (*count)++);
    matcher->handle(matcher->context, end);
}

/* Hands over the complete ends at the front, and open ones too until at most `keep` wait. */
static void release(struct instr_message_matcher *matcher, size_t keep)
{
    for (; matcher->first_waiting < matcher->posted.count; matcher->first_waiting++) {
        struct instr_posted_message *posted = &matcher->posted.items[matcher->first_waiting];
        if (posted->is_open && matcher->posted.count - matcher->first_waiting <= keep)
            break;
        if (posted->is_open)
            instr_map_remove(&matcher->open, posted->request);
        hand_over(matcher, &posted->end);
    }
    size_t waiting = matcher->posted.count - matcher->first_waiting;
    if (matcher->first_waiting <= waiting)
        return;
    memmove(matcher->posted.items, matcher->posted.items + matcher->first_waiting,
            waiting * sizeof *matcher->posted.items);
    matcher->removed += matcher->first_waiting;
    matcher->posted.count = waiting;
    matcher->first_waiting = 0;
}

/* Returns what was posted under `request`, or NULL. */
static struct instr_posted_message *close_request(struct instr_message_matcher *matcher,
                                                  uint64_t request)
{
    const uint64_t *place = instr_map_find(&matcher->open, request);
    if (!place)
        return NULL;
    struct instr_posted_message *posted = &matcher->posted.items[*place - matcher->removed];
    posted->is_open = false;
    instr_map_remove(&matcher->open, request);
    return posted;
}

static void open_request(struct instr_message_matcher *matcher, uint64_t request,
                         struct instr_message_end end)
{
    close_request(matcher, request); /* its earlier use may have been freed without a record */
    *instr_map_slot(&matcher->open, request) = matcher->removed + matcher->posted.count;
    instr_vec_push(&matcher->posted, (struct instr_posted_message){end, request, true});
}

static void post_complete(struct instr_message_matcher *matcher, struct instr_message_end end)
{
    if (matcher->posted.count == 0)
        hand_over(matcher, &end);
    else
        instr_vec_push(&matcher->posted, (struct instr_posted_message){.end = end});
}

void instr_message_matcher_take(struct instr_message_matcher *matcher, uint32_t location,
                                const struct instr_event *event)
{
    const struct instr_record *record = &event->record;
    struct instr_posted_message *posted = NULL;
    switch (record->kind) {
    case INSTR_RECORD_MPI_SEND:
    case INSTR_RECORD_MPI_RECV:
        post_complete(matcher, end_of(matcher, location, event));
        break;
    case INSTR_RECORD_MPI_ISEND:
        open_request(matcher, record->request, end_of(matcher, location, event));
        break;
    case INSTR_RECORD_MPI_IRECV_REQUEST:
        open_request(matcher, record->request, (struct instr_message_end){.peer = INSTR_NO_ID});
        break;
    case INSTR_RECORD_MPI_ISEND_COMPLETE:
        close_request(matcher, record->request);
        break;
    case INSTR_RECORD_MPI_IRECV:
        posted = close_request(matcher, record->request);
        if (posted)
            posted->end = end_of(matcher, location, event);
        else
            post_complete(matcher, end_of(matcher, location, event));
        break;
    case INSTR_RECORD_MPI_REQUEST_CANCELLED:
        posted = close_request(matcher, record->request);
        if (posted)
            posted->end.peer = INSTR_NO_ID;
        break;
    default:
        return;
    }
    release(matcher, MAX_WAITING);
}

void instr_message_matcher_finish(struct instr_message_matcher *matcher)
{
    release(matcher, 0);
    instr_vec_free(&matcher->posted);
    instr_map_free(&matcher->open);
    instr_map_free(&matcher->count);
    instr_map_free(&matcher->remote_group);
}
