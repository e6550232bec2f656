#include "wrappers/mpi/partitions.h"

#include "wrappers/mpi/comm.h"
#include "wrappers/mpi/messages.h"
#include "wrappers/mpi/requests.h"

/* No count of a communicator's children gets to these ordinals. */
#define FIRST_ORDINAL (UINT64_C(1) << 62)

/* How many requests were made with each envelope, and 1 + the id of each channel. */
static struct instr_map uses, channels;

/* MPI pairs the nth request of an envelope with the nth at the other end, once and for all, and
 * never with an ordinary message. */
static uint32_t channel_of(const struct instr_record *message)
{
    const uint32_t envelope[] = {message->kind, message->comm, message->peer, message->tag};
    instr_mpi_lock();
    uint64_t *count = instr_map_try_slot(&uses, instr_hash_bytes(envelope, sizeof envelope));
    uint32_t number = count ? (uint32_t)(*count)++ : 0;
    uint64_t *known = instr_map_try_slot(&channels, (uint64_t)message->comm << 32 | number);
    if (known && !*known)
        *known = 1 + (uint64_t)instr_mpi_define_channel(message->comm, FIRST_ORDINAL + number,
                                                        INSTR_PARTITIONED_COMM);
    uint32_t id = count && known ? (uint32_t)(*known - 1) : INSTR_NO_ID;
    instr_mpi_unlock();
    if (!count || !known)
        instr_mpi_out_of_memory();
    return id;
}

void instr_mpi_partition(struct instr_mpi_call *call, uint8_t kind, int partitions, MPI_Count count,
                         MPI_Datatype type, int peer, int tag, MPI_Comm handle,
                         const MPI_Request *place)
{
    (void)call;
    struct instr_mpi_request request = {.is_persistent = true, .partitions = partitions};
    struct instr_record *record = &request.record;
    instr_mpi_describe_message(record, kind, partitions * count, type, peer, tag, handle);
    if (record->kind && peer >= 0 && tag >= 0 && (record->comm = channel_of(record)) != INSTR_NO_ID)
        record->kind = kind == INSTR_RECORD_MPI_ISEND ? INSTR_MPI_PARTITIONED : INSTR_MPI_FORETOLD;
    else
        record->kind = 0;
    record->request = instr_mpi_new_id();
    instr_mpi_request_put(place, &request);
}

/* Leaves the message in `call->record`, with the kind 0 if the request is not of `kind`. The lock
 * is held. */
static struct instr_mpi_request *find_active(struct instr_mpi_call *call, MPI_Request handle,
                                             uint8_t kind)
{
    uint64_t *slot;
    struct instr_mpi_request *request =
        instr_mpi_request_find((struct instr_mpi_request_key){handle, NULL, UINT64_MAX}, &slot);
    call->record.kind = 0;
    if (!request || request->record.kind != kind || !request->is_active)
        return NULL;
    call->record = request->record;
    return request;
}

/* `count` partitions from `low` to `high`. MPI will refuse them unless they exist. */
static void make_ready(struct instr_mpi_call *call, int64_t count, int low, int high,
                       MPI_Request handle)
{
    instr_mpi_lock();
    struct instr_mpi_request *request = find_active(call, handle, INSTR_MPI_PARTITIONED);
    bool is_last = false;
    if (request && count > 0 && low >= 0 && high < request->partitions &&
        count <= request->unready) {
        request->unready -= (int)count;
        is_last = request->unready == 0;
    }
    instr_mpi_unlock();
    if (!is_last)
        return;
    call->record.kind = INSTR_RECORD_MPI_ISEND;
    instr_mpi_enter(call, &call->record);
}

void instr_mpi_ready_range(struct instr_mpi_call *call, int low, int high, MPI_Request handle)
{
    make_ready(call, (int64_t)high - low + 1, low, high, handle);
}

void instr_mpi_ready_list(struct instr_mpi_call *call, int length, const int *partitions,
                          MPI_Request handle)
{
    int low = INT32_MAX, high = -1;
    for (int i = 0; partitions && i < length; i++) {
        low = partitions[i] < low ? partitions[i] : low;
        high = partitions[i] > high ? partitions[i] : high;
    }
    make_ready(call, partitions ? length : 0, low, high, handle);
}

void instr_mpi_name_partitioned(struct instr_mpi_call *call)
{
    if (call->record.kind)
        instr_mpi_leave_with_envelope(call);
}

void instr_mpi_arrived(struct instr_mpi_call *call, bool has_arrived, MPI_Request handle)
{
    if (!has_arrived)
        return;
    instr_mpi_lock();
    find_active(call, handle, INSTR_MPI_FORETOLD);
    instr_mpi_unlock();
    instr_mpi_enter(call, NULL);
    instr_mpi_name_partitioned(call);
}
