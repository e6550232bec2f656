#include "wrappers/mpi/completion.h"

#include "common/vec.h"
#include "measurement/api/job.h"
#include "wrappers/mpi/files.h"
#include "wrappers/mpi/handles.h"
#include "wrappers/mpi/lock.h"
#include "wrappers/mpi/messages.h"

static INSTR_VEC(struct instr_record) abandoned;

static __attribute__((noinline)) void watch_many(struct instr_mpi_call *call, int count,
                                                 MPI_Status **statuses, int status_count)
{
    struct instr_mpi_watch *watch = &call->watch;
    MPI_Status *own_statuses = call->statuses;
    if (count > INSTR_MPI_FEW_REQUESTS) {
        size_t handles_size = ((size_t)count * sizeof(MPI_Request) + 15) / 16 * 16;
        size_t statuses_size = statuses ? (size_t)status_count * sizeof(MPI_Status) : 0;
        call->memory = malloc(handles_size + statuses_size);
        if (!call->memory) {
            instr_mpi_out_of_memory();
            return;
        }
        watch->handles = call->memory;
        own_statuses = (void *)((char *)call->memory + handles_size);
    }
    if (statuses)
        *statuses = own_statuses;
    memcpy(watch->handles, watch->places, (size_t)count * sizeof(MPI_Request));
    watch->count = count;
}

void instr_mpi_watch(struct instr_mpi_call *call, int count, const MPI_Request *requests,
                     MPI_Status **statuses, int status_count)
{
    struct instr_mpi_watch *watch = &call->watch;
    watch->count = 0;
    if (count <= 0 || !requests)
        return;

    /* MPI_STATUS_IGNORE has the same value in both ABIs. */
    bool needs_statuses = statuses && *statuses == MPI_STATUSES_IGNORE;
    watch->handles = watch->few_handles;
    watch->places = requests;
    watch->last_id = instr_mpi_last_id();
    if (count > 1) {
        watch_many(call, count, needs_statuses ? statuses : NULL, status_count);
        return;
    }
    if (needs_statuses)
        *statuses = call->statuses;
    watch->few_handles[0] = requests[0];
    watch->count = 1;
}

static inline struct instr_mpi_request *find_watched(const struct instr_mpi_watch *watch, int index,
                                                     uint64_t **slot)
{
    struct instr_mpi_request_key key = {watch->handles[index], &watch->places[index],
                                        watch->last_id};
    return instr_mpi_request_find(key, slot);
}

INSTR_MPI_INLINE struct instr_wait for_message(uint32_t awaited, const struct instr_record *record)
{
    return (struct instr_wait){awaited, record->comm, record->peer, {record->tag}};
}

static struct instr_wait other_wait(const struct instr_mpi_request *request)
{
    const struct instr_record *record = &request->record;
    const struct instr_wait unknown = {.awaited = INSTR_AWAITED_UNKNOWN};
    switch (record->kind) {
    case INSTR_MPI_FORETOLD:
    case INSTR_MPI_EXCHANGE:
        return for_message(INSTR_AWAITED_MESSAGE, record);
    case INSTR_MPI_PARTITIONED:
        return request->unready ? unknown : for_message(INSTR_AWAITED_RECEIVER, record);
    case INSTR_RECORD_NON_BLOCKING_COLLECTIVE_COMPLETE:
        if (record->operation == INSTR_OP_DEALLOCATE)
            return unknown;
        return (struct instr_wait){.awaited = INSTR_AWAITED_COLLECTIVE, .comm = record->comm};
    case INSTR_RECORD_RMA_OP_COMPLETE_NON_BLOCKING:
        return (struct instr_wait){
            INSTR_AWAITED_TARGET, INSTR_NO_ID, record->peer, {record->window}};
    default:
        return unknown;
    }
}

INSTR_MPI_INLINE struct instr_wait wait_for(const struct instr_mpi_request *request)
{
    if (request->record.kind == INSTR_RECORD_MPI_IRECV)
        return for_message(INSTR_AWAITED_MESSAGE, &request->record);
    if (request->record.kind == INSTR_RECORD_MPI_ISEND)
        return for_message(INSTR_AWAITED_RECEIVER, &request->record);
    return other_wait(request);
}

/* False unless the first request is under way, and waits for one thing. */
INSTR_MPI_INLINE bool find_single_wait(const struct instr_mpi_watch *watch, struct instr_wait *wait)
{
    uint64_t *slot;
    instr_mpi_lock();
    const struct instr_mpi_request *request = find_watched(watch, 0, &slot);
    bool is_single = request && request->is_active && request->record.kind &&
                     request->record.kind != INSTR_MPI_EXCHANGE;
    if (is_single)
        *wait = wait_for(request);
    instr_mpi_unlock();
    return is_single;
}

/* False if there is no room. A request without a record has MPI_PROC_NULL, as a rule, and cannot
 * hold the call up. */
static bool add_waits(struct instr_mpi_waits *waits, const struct instr_mpi_request *request)
{
    if (!request)
        return instr_mpi_waits_add(waits, (struct instr_wait){.awaited = INSTR_AWAITED_UNKNOWN});
    if (!request->record.kind || !request->is_active)
        return true;
    if (request->record.kind == INSTR_MPI_EXCHANGE)
        instr_mpi_waits_add(waits, (struct instr_wait){INSTR_AWAITED_RECEIVER,
                                                       request->record.comm,
                                                       request->destination,
                                                       {request->send_tag}});
    return instr_mpi_waits_add(waits, wait_for(request));
}

static bool are_all_null(const struct instr_mpi_watch *watch)
{
    for (int i = 0; i < watch->count; i++)
        if (watch->handles[i] != MPI_REQUEST_NULL)
            return false;
    return watch->count > 0;
}

static __attribute__((noinline)) void await_many(struct instr_mpi_call *call)
{
    /* A polling loop may wait for a send that is long over. That finds nothing either. */
    if (are_all_null(&call->watch) && instr_is_polling()) {
        call->enters_late = true;
        return;
    }
    struct instr_mpi_waits waits;
    waits.count = 0;
    bool has_room = true;
    instr_mpi_lock();
    for (int i = 0; i < call->watch.count && has_room; i++) {
        uint64_t *slot;
        if (call->watch.handles[i] != MPI_REQUEST_NULL)
            has_room = add_waits(&waits, find_watched(&call->watch, i, &slot));
    }
    instr_mpi_unlock();
    instr_mpi_await_each(call, &waits);
}

void instr_mpi_await_requests(struct instr_mpi_call *call)
{
    struct instr_wait wait;
    if (call->watch.count == 1 && find_single_wait(&call->watch, &wait))
        instr_mpi_enter_and_await(call, NULL, &wait);
    else
        await_many(call);
}

static bool was_cancelled(const MPI_Status *status)
{
    int flag = 0;
    PMPI(Test_cancelled)(status, &flag);
    return flag;
}

/* Records the end of an exchange's send, which leaves a receive. */
static void end_exchange(struct instr_mpi_call *call, struct instr_record *record)
{
    instr_mpi_write(call, &(struct instr_record){.kind = INSTR_RECORD_MPI_ISEND_COMPLETE,
                                                 .request = record->bytes_received});
    record->kind = INSTR_MPI_EXCHANGES_HAVE_STATUS ? INSTR_RECORD_MPI_IRECV : INSTR_MPI_FORETOLD;
}

static __attribute__((noinline)) bool
finish_special(struct instr_mpi_call *call, struct instr_record *record, const MPI_Status *status)
{
    if (record->kind == INSTR_MPI_EXCHANGE)
        end_exchange(call, record);
    if (record->kind == INSTR_RECORD_MPI_IRECV)
        return instr_mpi_read_status(record, status);
    record->kind = record->kind == INSTR_MPI_FORETOLD ? INSTR_RECORD_MPI_IRECV
                                                      : INSTR_RECORD_MPI_ISEND_COMPLETE;
    return true;
}

/* Turns a request's record into that of its end. False if there is none to write. */
static inline bool finish(struct instr_mpi_call *call, struct instr_record *record,
                          bool is_cancelling, const MPI_Status *status)
{
    bool is_receive = record->kind == INSTR_RECORD_MPI_IRECV;
    if (is_receive || record->kind == INSTR_RECORD_MPI_ISEND) {
        if (__builtin_expect(is_cancelling, 0) && was_cancelled(status))
            record->kind = INSTR_RECORD_MPI_REQUEST_CANCELLED;
        else if (is_receive)
            return instr_mpi_read_status(record, status);
        else
            record->kind = INSTR_RECORD_MPI_ISEND_COMPLETE;
    } else if (record->kind == INSTR_RECORD_IO_OPERATION_COMPLETE) {
        instr_mpi_limit_read(record, status);
    } else if (record->kind >= INSTR_MPI_FORETOLD) {
        return finish_special(call, record, status);
    }
    return record->kind != 0;
}

/* A request that is null or inactive does not make a poll a success. The last record is left to go
 * with the Leave. */
static void complete(struct instr_mpi_call *call, int index, const MPI_Status *status)
{
    if (index < 0 || index >= call->watch.count || call->watch.handles[index] == MPI_REQUEST_NULL)
        return;
    if (call->has_record)
        instr_mpi_write(call, &call->record);
    call->has_record = false;

    uint64_t *slot;
    bool is_active = true, is_cancelling = false;
    instr_mpi_lock();
    struct instr_mpi_request *request = find_watched(&call->watch, index, &slot);
    if (request) {
        call->record = request->record;
        is_active = request->is_active;
        is_cancelling = request->is_cancelling;
        request->is_active = false;
        if (!request->is_persistent)
            instr_mpi_request_remove(request, slot);
    }
    instr_mpi_unlock();
    if (!is_active)
        return;
    call->has_record = request && finish(call, &call->record, is_cancelling, status);
    instr_mpi_enter(call, NULL);
}

/* Whether the call's results are set. A request that fails has ended too. */
static bool has_results(struct instr_mpi_call *call)
{
    if (call->result == MPI_SUCCESS)
        return call->watch.count > 0;
    instr_mpi_enter(call, NULL);
    int class = instr_mpi_error_class(call);
    return call->watch.count > 0 && (class == MPI_ERR_IN_STATUS || class == MPI_ERR_TRUNCATE);
}

static __attribute__((noinline)) void complete_each(struct instr_mpi_call *call, const int *flag,
                                                    const MPI_Status *statuses)
{
    if (!has_results(call))
        return;
    bool has_errors = instr_mpi_error_class(call) == MPI_ERR_IN_STATUS;
    if (flag && !*flag && !has_errors)
        return;
    for (int i = 0; i < call->watch.count; i++)
        if (!has_errors || statuses[i].MPI_ERROR != MPI_ERR_PENDING)
            complete(call, i, &statuses[i]);
}

void instr_mpi_complete_all(struct instr_mpi_call *call, const int *flag,
                            const MPI_Status *statuses)
{
    if (call->result != MPI_SUCCESS || call->watch.count != 1)
        complete_each(call, flag, statuses);
    else if (!flag || *flag)
        complete(call, 0, statuses);
}

void instr_mpi_complete_any(struct instr_mpi_call *call, const int *flag, const int *index,
                            const MPI_Status *status)
{
    if (has_results(call) && (!flag || *flag))
        complete(call, *index, status);
}

void instr_mpi_complete_some(struct instr_mpi_call *call, const int *count, const int *indices,
                             const MPI_Status *statuses)
{
    if (!has_results(call) || *count == MPI_UNDEFINED)
        return;
    for (int i = 0; i < *count; i++)
        complete(call, indices[i], &statuses[i]);
}

static bool change_one(MPI_Request handle, const MPI_Request *place,
                       enum instr_mpi_request_change change, struct instr_mpi_request *request)
{
    struct instr_mpi_request_key key = {handle, place, UINT64_MAX};
    return instr_mpi_request_change(key, change, request) && request->is_active;
}

void instr_mpi_peeked(struct instr_mpi_call *call, bool is_done, MPI_Request handle,
                      const MPI_Status *status)
{
    struct instr_mpi_request request;
    if (!is_done || !change_one(handle, NULL, INSTR_MPI_DEACTIVATE, &request))
        return;
    instr_mpi_enter(call, NULL);
    if (finish(call, &request.record, request.is_cancelling, status))
        instr_mpi_write(call, &request.record);
}

void instr_mpi_peeked_some(struct instr_mpi_call *call, int count, const int *indices,
                           const MPI_Status *statuses)
{
    for (int i = 0; i < count; i++) {
        int index = indices ? indices[i] : i;
        if (index >= 0 && index < call->watch.count)
            instr_mpi_peeked(call, true, call->watch.handles[index], &statuses[i]);
    }
}

void instr_mpi_cancel(struct instr_mpi_call *call, const MPI_Request *place)
{
    (void)call;
    struct instr_mpi_request request;
    change_one(*place, place, INSTR_MPI_CANCEL, &request);
}

/* Leaving it out would pair every later message of that envelope with the wrong receive. */
static void keep_for_finalize(const struct instr_record *receive)
{
    if (receive->peer == INSTR_NO_ID || receive->tag == INSTR_NO_ID) {
        instr_note("A receive with a wildcard was freed before it completed, so its message is "
                   "unknown, and later messages may be paired wrongly.");
        return;
    }
    instr_mpi_lock();
    bool has_room = instr_vec_try_reserve(&abandoned, abandoned.count + 1);
    if (has_room)
        abandoned.items[abandoned.count++] = *receive;
    instr_mpi_unlock();
    if (!has_room)
        instr_mpi_out_of_memory();
}

void instr_mpi_abandon(struct instr_mpi_call *call, const MPI_Request *place)
{
    struct instr_mpi_request request;
    if (!place || !change_one(*place, place, INSTR_MPI_REMOVE, &request))
        return;

    instr_mpi_enter(call, NULL);
    call->end = call->start;
    if (request.record.kind == INSTR_MPI_EXCHANGE)
        end_exchange(call, &request.record);
    bool is_receive =
        request.record.kind == INSTR_RECORD_MPI_IRECV || request.record.kind == INSTR_MPI_FORETOLD;
    MPI_Status status = {0};
    int is_done = 0;
    if (is_receive || request.is_cancelling)
        PMPI(Request_get_status)(*place, &is_done, &status);
    request.is_cancelling = request.is_cancelling && is_done;
    if (is_receive && !is_done)
        keep_for_finalize(&request.record);
    else if (finish(call, &request.record, request.is_cancelling, &status))
        instr_write(instr_now(), &request.record);
}

void instr_mpi_complete_abandoned(struct instr_mpi_call *call)
{
    instr_vec_each (receive, &abandoned) {
        receive->kind = INSTR_RECORD_MPI_IRECV;
        instr_mpi_write(call, receive);
    }
    instr_vec_free(&abandoned);
}
