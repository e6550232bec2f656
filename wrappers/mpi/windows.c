#include "wrappers/mpi/windows.h"

#include "common/keys.h"
#include "measurement/define.h"
#include "wrappers/mpi/comm.h"
#include "wrappers/mpi/handles.h"
#include "wrappers/mpi/lock.h"
#include "wrappers/mpi/requests.h"

enum { FULL_SYNC = INSTR_RMA_LEVEL_PROCESS | INSTR_RMA_LEVEL_MEMORY };

struct window {
    uint32_t id, comm;
    int rank, size;
    uint32_t groups[2]; /* of the open epochs, by enum instr_mpi_epoch */
    /* The transfers to one target end together, so they share an id, which this gives. */
    struct instr_map pending;
};

static struct instr_map windows;

/* The groups defined so far, by their members. */
static struct instr_keys groups;
static INSTR_VEC(uint32_t) group_ids;

static struct window *find(MPI_Win handle)
{
    return instr_mpi_handle_find(&windows, INSTR_MPI_KEY(handle));
}

static void begin_collective(struct instr_mpi_call *call, uint32_t comm)
{
    instr_mpi_enter(call, &(struct instr_record){.kind = INSTR_RECORD_RMA_COLLECTIVE_BEGIN});
    instr_await(INSTR_AWAITED_COLLECTIVE, comm, INSTR_NO_ID, INSTR_NO_ID);
}

static void end_collective(struct instr_mpi_call *call, uint8_t operation, uint32_t level,
                           uint32_t window)
{
    instr_mpi_write(call, &(struct instr_record){.kind = INSTR_RECORD_RMA_COLLECTIVE_END,
                                                 .operation = operation,
                                                 .flags = level,
                                                 .window = window,
                                                 .root = INSTR_ROOT_NONE});
}

/* The beginning is written late, since a window that fails to appear can have no end record. */
void instr_mpi_create_window(struct instr_mpi_call *call, const MPI_Win *handle)
{
    struct instr_mpi_comm *comm = call->object;
    if (!comm)
        return;
    uint64_t ordinal = comm->children++;
    if (call->result != MPI_SUCCESS)
        return;
    uint32_t id = instr_define(
        &(struct instr_definition){.kind = INSTR_DEF_WINDOW, .window = {comm->id, ordinal, NULL}});
    struct window *window = malloc(sizeof *window);
    if (window)
        *window =
            (struct window){id, comm->id, comm->rank, comm->size, {INSTR_NO_ID, INSTR_NO_ID}, {0}};
    instr_mpi_handle_add(&windows, INSTR_MPI_KEY(*handle), window);

    begin_collective(call, comm->id);
    instr_mpi_write(call,
                    &(struct instr_record){.kind = INSTR_RECORD_RMA_WIN_CREATE, .window = id});
    end_collective(call, INSTR_OP_CREATE_HANDLE, INSTR_RMA_LEVEL_PROCESS, id);
}

void instr_mpi_name_window(struct instr_mpi_call *call, MPI_Win handle, const char *name)
{
    (void)call;
    const struct window *window = find(handle);
    if (window)
        instr_define(&(struct instr_definition){.kind = INSTR_DEF_WINDOW_NAME,
                                                .window_name = {window->id, name}});
}

void instr_mpi_forget_window(struct instr_mpi_call *call, const MPI_Win *handle)
{
    struct window *window = NULL;
    if (handle && instr_mpi_world.size > 0)
        window = instr_mpi_handle_take(&windows, INSTR_MPI_KEY(*handle));
    if (window)
        instr_map_free(&window->pending);
    if (call->active)
        call->object = call->memory = window;
    else
        free(window);
}

void instr_mpi_begin_destruction(struct instr_mpi_call *call)
{
    const struct window *window = call->object;
    if (window)
        begin_collective(call, window->comm);
}

void instr_mpi_destroy_window(struct instr_mpi_call *call)
{
    const struct window *window = call->object;
    if (!window)
        return;
    instr_mpi_write(
        call, &(struct instr_record){.kind = INSTR_RECORD_RMA_WIN_DESTROY, .window = window->id});
    end_collective(call, INSTR_OP_DESTROY_HANDLE, INSTR_RMA_LEVEL_PROCESS, window->id);
}

static uint64_t pending_id(struct window *window, int target)
{
    instr_mpi_lock();
    uint64_t *slot = instr_map_try_slot(&window->pending, (uint32_t)target);
    uint64_t id = slot && *slot ? *slot : instr_mpi_new_id();
    if (slot)
        *slot = id;
    instr_mpi_unlock();
    return id;
}

static void issue(struct instr_mpi_call *call, struct instr_record record, int target,
                  MPI_Win handle, const MPI_Request *request)
{
    struct window *window = target == MPI_PROC_NULL ? NULL : find(handle);
    if (!window) {
        if (request)
            instr_mpi_track(request, NULL);
        return;
    }
    record.window = window->id;
    record.peer = (uint32_t)target;
    record.request = request ? instr_mpi_new_id() : pending_id(window, target);
    instr_mpi_enter(call, &record);
    if (request) {
        record.kind = INSTR_RECORD_RMA_OP_COMPLETE_NON_BLOCKING;
        instr_mpi_track(request, &record);
    }
}

void instr_mpi_transfer(struct instr_mpi_call *call, uint8_t kind, int count, MPI_Datatype type,
                        int target, MPI_Win handle, const MPI_Request *request)
{
    struct instr_record record = {.kind = kind, .bytes = instr_mpi_bytes(count, type)};
    issue(call, record, target, handle, request);
}

void instr_mpi_atomic(struct instr_mpi_call *call, uint8_t operation,
                      const struct instr_mpi_blocks *out, const struct instr_mpi_blocks *in,
                      int target, MPI_Win handle, const MPI_Request *request)
{
    struct instr_record record = {
        .kind = INSTR_RECORD_RMA_ATOMIC,
        .operation = operation,
        .bytes = instr_mpi_bytes(out->count, out->type),
        .bytes_received = instr_mpi_bytes(in->count, in->type),
    };
    issue(call, record, target, handle, request);
}

static void write_completion(struct instr_mpi_call *call, const struct window *window,
                             enum instr_mpi_reach reach, uint64_t id)
{
    struct instr_record record = {
        .kind = INSTR_RECORD_RMA_OP_COMPLETE_NON_BLOCKING, .window = window->id, .request = id};
    instr_mpi_write(call, &record);
    record.kind = INSTR_RECORD_RMA_OP_COMPLETE_REMOTE;
    if (reach == INSTR_MPI_REMOTE)
        instr_mpi_write(call, &record);
}

static void complete_target(struct instr_mpi_call *call, struct window *window,
                            enum instr_mpi_reach reach, int target)
{
    instr_mpi_lock();
    const uint64_t *slot = instr_map_find(&window->pending, (uint32_t)target);
    uint64_t id = slot ? *slot : 0;
    instr_map_remove(&window->pending, (uint32_t)target);
    instr_mpi_unlock();
    if (id)
        write_completion(call, window, reach, id);
}

static void complete_transfers(struct instr_mpi_call *call, struct window *window,
                               enum instr_mpi_reach reach, int target)
{
    if (target != INSTR_MPI_ALL_TARGETS) {
        complete_target(call, window, reach, target);
        return;
    }
    instr_mpi_lock();
    struct instr_map pending = window->pending;
    window->pending = (struct instr_map){0};
    instr_mpi_unlock();
    struct instr_map_entry entry;
    for (size_t at = 0; instr_map_next(&pending, &at, &entry);)
        write_completion(call, window, reach, entry.value);
    instr_map_free(&pending);
}

void instr_mpi_begin_fence(struct instr_mpi_call *call, MPI_Win handle)
{
    struct window *window = find(handle);
    call->object = window;
    if (window)
        begin_collective(call, window->comm);
}

void instr_mpi_end_fence(struct instr_mpi_call *call)
{
    struct window *window = call->object;
    if (!window)
        return;
    complete_transfers(call, window, INSTR_MPI_REMOTE, INSTR_MPI_ALL_TARGETS);
    end_collective(call, INSTR_OP_BARRIER, FULL_SYNC, window->id);
}

/* Call with the lock held. */
static uint32_t id_of_members(const uint32_t *ranks, uint32_t count)
{
    if (!instr_vec_try_reserve(&group_ids, group_ids.count + 1))
        return INSTR_NO_ID;
    uint32_t number = instr_keys_try_add(&groups, ranks, count * sizeof *ranks);
    if (number == INSTR_NO_KEY)
        return INSTR_NO_ID;
    if (number == group_ids.count)
        group_ids.items[group_ids.count++] = instr_define(
            &(struct instr_definition){.kind = INSTR_DEF_GROUP, .group = {count, ranks}});
    return group_ids.items[number];
}

static uint32_t id_of_group(MPI_Group group)
{
    uint32_t *ranks = NULL;
    uint32_t count = 0;
    uint32_t id = INSTR_NO_ID;
    if (instr_mpi_world_ranks(group, &ranks, &count)) {
        instr_mpi_lock();
        id = id_of_members(ranks, count);
        instr_mpi_unlock();
    }
    free(ranks);
    return id;
}

static void write_group_sync(struct instr_mpi_call *call, const struct window *window,
                             enum instr_mpi_epoch epoch, uint32_t level)
{
    if (window->groups[epoch] != INSTR_NO_ID)
        instr_mpi_write(call, &(struct instr_record){.kind = INSTR_RECORD_RMA_GROUP_SYNC,
                                                     .flags = level,
                                                     .window = window->id,
                                                     .group = window->groups[epoch]});
}

void instr_mpi_open_epoch(struct instr_mpi_call *call, enum instr_mpi_epoch epoch, MPI_Group group,
                          MPI_Win handle)
{
    struct window *window = find(handle);
    if (!window)
        return;
    window->groups[epoch] = id_of_group(group);
    write_group_sync(call, window, epoch, INSTR_RMA_LEVEL_PROCESS);
}

void instr_mpi_close_epoch(struct instr_mpi_call *call, enum instr_mpi_epoch epoch, bool is_over,
                           MPI_Win handle)
{
    struct window *window = is_over ? find(handle) : NULL;
    if (!window)
        return;
    if (epoch == INSTR_MPI_ACCESS)
        complete_transfers(call, window, INSTR_MPI_REMOTE, INSTR_MPI_ALL_TARGETS);
    write_group_sync(call, window, epoch, FULL_SYNC);
    window->groups[epoch] = INSTR_NO_ID;
}

/* NULL also for MPI_PROC_NULL, and for a target that MPI will refuse. */
static struct window *find_with_target(MPI_Win handle, int target)
{
    struct window *window = find(handle);
    bool is_valid =
        window && (target == INSTR_MPI_ALL_TARGETS || (target >= 0 && target < window->size));
    return is_valid ? window : NULL;
}

static struct instr_record lock_record(uint8_t kind, const struct window *window, int target)
{
    return (struct instr_record){
        .kind = kind,
        .window = window->id,
        .peer = target == INSTR_MPI_ALL_TARGETS ? INSTR_NO_ID : (uint32_t)target,
    };
}

void instr_mpi_lock_window(struct instr_mpi_call *call, int type, int target, MPI_Win handle)
{
    const struct window *window = find_with_target(handle, target);
    if (!window)
        return;
    struct instr_record record = lock_record(INSTR_RECORD_RMA_REQUEST_LOCK, window, target);
    record.lock_type = type == MPI_LOCK_SHARED ? INSTR_LOCK_SHARED : INSTR_LOCK_EXCLUSIVE;
    instr_mpi_enter(call, &record);
}

void instr_mpi_unlock_window(struct instr_mpi_call *call, int target, MPI_Win handle)
{
    struct window *window = find_with_target(handle, target);
    if (!window)
        return;
    complete_transfers(call, window, INSTR_MPI_REMOTE, target);
    call->record = lock_record(INSTR_RECORD_RMA_RELEASE_LOCK, window, target);
    call->has_record = true;
}

void instr_mpi_flush_window(struct instr_mpi_call *call, enum instr_mpi_reach reach, int target,
                            MPI_Win handle)
{
    struct window *window = find_with_target(handle, target);
    if (window)
        complete_transfers(call, window, reach, target);
}

void instr_mpi_sync_window(struct instr_mpi_call *call, MPI_Win handle)
{
    const struct window *window = find(handle);
    if (window)
        instr_mpi_write(call, &(struct instr_record){.kind = INSTR_RECORD_RMA_SYNC,
                                                     .operation = INSTR_RMA_SYNC_MEMORY,
                                                     .window = window->id,
                                                     .peer = (uint32_t)window->rank});
}
