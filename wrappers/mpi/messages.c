#include "wrappers/mpi/messages.h"

#include "measurement/api/job.h"
#include "trace/format/unseen.h"
#include "wrappers/mpi/comm.h"
#include "wrappers/mpi/handles.h"
#include "wrappers/mpi/lock.h"
#include "wrappers/mpi/requests.h"

/* Every library sends this many bytes without waiting for the receiver. */
enum { LONGEST_ANSWER = 128 };

/* The sender of the latest blocking receive. Not kept under MPI_THREAD_MULTIPLE. */
#define NO_PARTNER UINT64_MAX
static uint64_t unanswered = NO_PARTNER;

/* The communicator of each message that a matched probe has found. */
static struct instr_map comm_by_message;

INSTR_MPI_INLINE void describe(struct instr_record *record, uint8_t kind, MPI_Count count,
                               MPI_Datatype type, int peer, int tag, MPI_Comm handle)
{
    const struct instr_mpi_comm *comm = instr_mpi_comm(handle);
    bool has_envelope =
        kind == INSTR_RECORD_MPI_IRECV ? peer != MPI_PROC_NULL : peer >= 0 && tag >= 0;
    record->kind = 0;
    if (!comm || !has_envelope || peer >= comm->peers || !instr_mpi_is_data(count, type))
        return;
    record->kind = kind;
    record->comm = comm->id;
    record->peer = instr_mpi_id_or_any(peer);
    record->tag = instr_mpi_id_or_any(tag);
    record->bytes = instr_mpi_bytes(count, type);
}

void instr_mpi_describe_message(struct instr_record *record, uint8_t kind, MPI_Count count,
                                MPI_Datatype type, int peer, int tag, MPI_Comm comm)
{
    describe(record, kind, count, type, peer, tag, comm);
}

static __attribute__((noinline)) void begin_send(struct instr_mpi_call *call)
{
    const struct instr_record *send = &call->record;
    if (send->kind)
        instr_mpi_enter_and_await(
            call, send,
            &(struct instr_wait){INSTR_AWAITED_RECEIVER, send->comm, send->peer, {send->tag}});
}

void instr_mpi_send(struct instr_mpi_call *call, MPI_Count count, MPI_Datatype type, int dest,
                    int tag, MPI_Comm comm)
{
    describe(&call->record, INSTR_RECORD_MPI_SEND, count, type, dest, tag, comm);
    begin_send(call);
}

static uint64_t partner_of(const struct instr_record *message)
{
    return (uint64_t)message->comm << 32 | message->peer;
}

void instr_mpi_send_or_answer(struct instr_mpi_call *call, MPI_Count count, MPI_Datatype type,
                              int dest, int tag, MPI_Comm comm)
{
    describe(&call->record, INSTR_RECORD_MPI_SEND, count, type, dest, tag, comm);
    call->enters_late = call->record.kind && call->record.bytes <= LONGEST_ANSWER &&
                        partner_of(&call->record) == unanswered &&
                        instr_announce_send(&call->function->region, call->start, &call->record);
    if (!call->enters_late)
        begin_send(call);
}

void instr_mpi_answered(struct instr_mpi_call *call)
{
    if (!call->enters_late)
        return;
    unanswered = NO_PARTNER;
    instr_mpi_enter(call, &call->record);
}

/* Gives the request in `call->record` an id, records its start and keeps it. */
INSTR_MPI_INLINE void post(struct instr_mpi_call *call, const MPI_Request *place,
                           bool is_persistent)
{
    struct instr_record *record = &call->record;
    record->request = instr_mpi_new_id();
    instr_mpi_lock();
    struct instr_mpi_request *request = instr_mpi_request_add(place, is_persistent, true);
    if (request) {
        /* Field by field: a copy of the whole would stall on the stores that built it. */
        const volatile struct instr_record *fields = record;
        request->record.kind = fields->kind;
        request->record.comm = fields->comm;
        request->record.peer = fields->peer;
        request->record.tag = fields->tag;
        request->record.bytes = fields->bytes;
        request->record.request = fields->request;
    }
    instr_mpi_unlock();
    if (!request)
        instr_mpi_out_of_memory();

    bool is_receive = record->kind == INSTR_RECORD_MPI_IRECV;
    if (is_receive)
        record->kind = INSTR_RECORD_MPI_IRECV_REQUEST;
    /* A single receive's record can go with the Leave, which is cheaper. */
    if (is_receive && !is_persistent)
        call->has_record = true;
    else if (record->kind)
        instr_mpi_enter(call, record);
}

static void prepare(const MPI_Request *place, uint8_t kind, MPI_Count count, MPI_Datatype type,
                    int peer, int tag, MPI_Comm comm)
{
    struct instr_mpi_request request = {.record.request = instr_mpi_new_id(),
                                        .is_persistent = true};
    instr_mpi_describe_message(&request.record, kind, count, type, peer, tag, comm);
    instr_mpi_request_put(place, &request);
}

void instr_mpi_isend(struct instr_mpi_call *call, MPI_Count count, MPI_Datatype type, int dest,
                     int tag, MPI_Comm comm, const MPI_Request *request)
{
    describe(&call->record, INSTR_RECORD_MPI_ISEND, count, type, dest, tag, comm);
    post(call, request, false);
}

void instr_mpi_irecv(struct instr_mpi_call *call, MPI_Count count, MPI_Datatype type, int source,
                     int tag, MPI_Comm comm, const MPI_Request *request)
{
    describe(&call->record, INSTR_RECORD_MPI_IRECV, count, type, source, tag, comm);
    post(call, request, false);
}

void instr_mpi_send_init(struct instr_mpi_call *call, MPI_Count count, MPI_Datatype type, int dest,
                         int tag, MPI_Comm comm, const MPI_Request *request)
{
    (void)call;
    prepare(request, INSTR_RECORD_MPI_ISEND, count, type, dest, tag, comm);
}

void instr_mpi_recv_init(struct instr_mpi_call *call, MPI_Count count, MPI_Datatype type,
                         int source, int tag, MPI_Comm comm, const MPI_Request *request)
{
    (void)call;
    prepare(request, INSTR_RECORD_MPI_IRECV, count, type, source, tag, comm);
}

static void note_lost_wildcard(void)
{
    static bool was_noted;
    if (!__atomic_test_and_set(&was_noted, __ATOMIC_RELAXED))
        instr_note(INSTR_UNSEEN_MESSAGES " that MPI_Isendrecv received with a wildcard, since "
                                         "MPICH does not say which they were.");
}

void instr_mpi_isendrecv(struct instr_mpi_call *call, const struct instr_mpi_blocks *out, int dest,
                         int send_tag, const struct instr_mpi_blocks *in, int source,
                         int receive_tag, MPI_Comm comm, const MPI_Request *request)
{
    if (dest == MPI_PROC_NULL) {
        instr_mpi_irecv(call, in->count, in->type, source, receive_tag, comm, request);
        return;
    }
    struct instr_record send = {0};
    struct instr_mpi_request both = {.is_active = true};
    struct instr_record *receive = &both.record;
    instr_mpi_describe_message(&send, INSTR_RECORD_MPI_ISEND, out->count, out->type, dest, send_tag,
                               comm);
    instr_mpi_describe_message(receive, INSTR_RECORD_MPI_IRECV, in->count, in->type, source,
                               receive_tag, comm);
    if (receive->kind && !INSTR_MPI_EXCHANGES_HAVE_STATUS && (source < 0 || receive_tag < 0)) {
        note_lost_wildcard();
        receive->kind = 0;
    }
    if (!receive->kind) {
        instr_mpi_isend(call, out->count, out->type, dest, send_tag, comm, request);
        return;
    }
    receive->bytes_received = send.request = instr_mpi_new_id();
    receive->request = instr_mpi_new_id();
    receive->kind = INSTR_RECORD_MPI_IRECV_REQUEST;
    instr_mpi_enter(call, &send);
    instr_mpi_enter(call, receive);
    receive->kind = INSTR_MPI_EXCHANGE;
    both.destination = send.peer;
    both.send_tag = send.tag;
    instr_mpi_request_put(request, &both);
}

/* Starts a persistent collective, or one end of a partitioned message. */
static void start_special(struct instr_mpi_call *call, const MPI_Request *place,
                          struct instr_mpi_request *request)
{
    request->record.request = instr_mpi_new_id();
    request->is_active = true;
    request->unready = request->partitions;
    instr_mpi_request_put(place, request);

    struct instr_record first = request->record;
    if (first.kind == INSTR_RECORD_NON_BLOCKING_COLLECTIVE_COMPLETE)
        first.kind = INSTR_RECORD_NON_BLOCKING_COLLECTIVE_REQUEST;
    else if (first.kind == INSTR_MPI_FORETOLD)
        first.kind = INSTR_RECORD_MPI_IRECV_REQUEST;
    else if (request->unready == 0)
        first.kind = INSTR_RECORD_MPI_ISEND;
    else
        return;
    instr_mpi_enter(call, &first);
}

/* Each request is entered anew, since Open MPI may give it another handle. */
void instr_mpi_start(struct instr_mpi_call *call, const MPI_Request *requests)
{
    const struct instr_mpi_watch *watch = &call->watch;
    for (int i = 0; i < watch->count; i++) {
        struct instr_mpi_request_key key = {watch->handles[i], &requests[i], watch->last_id};
        struct instr_mpi_request request;
        if (!instr_mpi_request_change(key, INSTR_MPI_REMOVE, &request) || !request.is_persistent)
            continue;
        uint8_t kind = request.record.kind;
        if (kind == INSTR_RECORD_MPI_IRECV || kind == INSTR_RECORD_MPI_ISEND || kind == 0) {
            call->record = request.record;
            post(call, &requests[i], true);
        } else {
            start_special(call, &requests[i], &request);
        }
    }
}

void instr_mpi_expect(struct instr_mpi_call *call, int source, int tag, MPI_Comm comm,
                      MPI_Status **status)
{
    const struct instr_mpi_comm *known = source == MPI_PROC_NULL ? NULL : instr_mpi_comm(comm);
    call->record.comm = known ? known->id : INSTR_NO_ID;
    if (!known)
        return;
    instr_mpi_need_status(call, status);
    instr_mpi_await(call, INSTR_AWAITED_MESSAGE, known->id, source, tag);
}

void instr_mpi_exchange(struct instr_mpi_call *call, MPI_Count count, MPI_Datatype type, int dest,
                        int send_tag, int source, int receive_tag, MPI_Comm comm,
                        MPI_Status **status)
{
    instr_mpi_send(call, count, type, dest, send_tag, comm);
    instr_mpi_expect(call, source, receive_tag, comm, status);
    const struct instr_record *send = &call->record;
    if (!send->kind || send->comm == INSTR_NO_ID)
        return;
    const struct instr_wait both[] = {
        {INSTR_AWAITED_MESSAGE,
         send->comm,
         instr_mpi_id_or_any(source),
         {instr_mpi_id_or_any(receive_tag)}},
        {INSTR_AWAITED_RECEIVER, send->comm, send->peer, {send->tag}},
    };
    instr_await_each(both, 2);
}

void instr_mpi_receive(struct instr_mpi_call *call, const MPI_Status *status)
{
    if (call->record.comm == INSTR_NO_ID)
        return;
    /* A message that was too long has been received all the same. */
    if (call->result != MPI_SUCCESS && instr_mpi_error_class(call) != MPI_ERR_TRUNCATE)
        return;
    call->record.kind = INSTR_RECORD_MPI_RECV;
    call->has_record = instr_mpi_read_status(&call->record, status);
    if (instr_mpi_tables.is_needless)
        unanswered = partner_of(&call->record);
}

void instr_mpi_leave_with_envelope(struct instr_mpi_call *call)
{
    const struct instr_attribute envelope[] = {
        {INSTR_ATTRIBUTE_COMM, INSTR_TYPE_COMM, call->record.comm},
        {INSTR_ATTRIBUTE_PEER, INSTR_TYPE_UINT32, call->record.peer},
        {INSTR_ATTRIBUTE_TAG, INSTR_TYPE_UINT32, call->record.tag},
    };
    instr_leave_with(call->token, call->end, envelope, 3);
    call->token = 0;
}

void instr_mpi_probed(struct instr_mpi_call *call, const MPI_Status *status)
{
    if (call->record.comm != INSTR_NO_ID && instr_mpi_read_status(&call->record, status))
        instr_mpi_leave_with_envelope(call);
}

void instr_mpi_matched(struct instr_mpi_call *call, bool has_found, MPI_Comm comm,
                       const MPI_Message *message)
{
    (void)call;
    const struct instr_mpi_comm *known = has_found ? instr_mpi_comm(comm) : NULL;
    if (!known || *message == MPI_MESSAGE_NO_PROC)
        return;
    instr_mpi_lock();
    uint64_t *slot = instr_map_try_slot(&comm_by_message, INSTR_MPI_KEY(*message));
    if (slot)
        *slot = known->id;
    instr_mpi_unlock();
    if (!slot)
        instr_mpi_out_of_memory();
}

void instr_mpi_claim_message(struct instr_mpi_call *call, const MPI_Message *message)
{
    call->record.comm = INSTR_NO_ID;
    if (!message)
        return;
    instr_mpi_lock();
    const uint64_t *slot = instr_map_find(&comm_by_message, INSTR_MPI_KEY(*message));
    if (slot)
        call->record.comm = (uint32_t)*slot;
    instr_map_remove(&comm_by_message, INSTR_MPI_KEY(*message));
    instr_mpi_unlock();
}

void instr_mpi_imrecv(struct instr_mpi_call *call, const MPI_Request *request)
{
    call->record = (struct instr_record){
        .kind = call->record.comm == INSTR_NO_ID ? 0 : INSTR_RECORD_MPI_IRECV,
        .comm = call->record.comm,
        .peer = INSTR_NO_ID,
        .tag = INSTR_NO_ID,
    };
    post(call, request, false);
}
