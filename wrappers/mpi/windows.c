#include "wrappers/mpi/windows.h"

#include "common/keys.h"
#include "measurement/api/define.h"
#include "wrappers/mpi/comm.h"
#include "wrappers/mpi/handles.h"
#include "wrappers/mpi/lock.h"
#include "wrappers/mpi/requests.h"

enum { FULL_SYNC = INSTR_RMA_LEVEL_PROCESS | INSTR_RMA_LEVEL_MEMORY };

/* The other side of an epoch between MPI_Win_start and MPI_Win_post. */
struct partners {
    uint32_t group;         /* INSTR_NO_ID outside such an epoch */
    struct instr_ids ranks; /* in MPI_COMM_WORLD */
};

#define NO_PARTNERS ((struct partners){.group = INSTR_NO_ID})

struct window {
    uint32_t id, comm;
    int rank, size;
    struct partners partners[2]; /* by enum instr_mpi_epoch */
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
    const struct instr_mpi_comm *comm = call->object;
    uint32_t id;
    if (!instr_mpi_define_handle(call, INSTR_DEF_WINDOW, NULL, &id))
        return;
    struct window *window = malloc(sizeof *window);
    if (window)
        *window =
            (struct window){id, comm->id, comm->rank, comm->size, {NO_PARTNERS, NO_PARTNERS}, {0}};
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

void instr_mpi_await_window(struct instr_mpi_call *call, MPI_Win handle)
{
    const struct window *window = find(handle);
    instr_mpi_await_comm(call, window ? window->comm : INSTR_NO_ID, INSTR_NO_ID);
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

void instr_mpi_await_target(struct instr_mpi_call *call, int target, MPI_Win handle)
{
    struct window *window = find(handle);
    bool is_valid =
        window && (target == INSTR_MPI_ALL_TARGETS || (target >= 0 && target < window->size));
    call->object = is_valid ? window : NULL;
    if (!is_valid)
        return;
    bool needs_post = window->partners[INSTR_MPI_ACCESS].group != INSTR_NO_ID;
    instr_mpi_enter(call, NULL);
    instr_await(needs_post ? INSTR_AWAITED_POST : INSTR_AWAITED_TARGET, INSTR_NO_ID,
                instr_mpi_id_or_any(target), window->id);
}

static void issue(struct instr_mpi_call *call, struct instr_record record, int target,
                  const MPI_Request *request)
{
    struct window *window = call->object;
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

void instr_mpi_transfer(struct instr_mpi_call *call, uint8_t kind, MPI_Count count,
                        MPI_Datatype type, int target, const MPI_Request *request)
{
    struct instr_record record = {.kind = kind, .bytes = instr_mpi_bytes(count, type)};
    issue(call, record, target, request);
}

void instr_mpi_atomic(struct instr_mpi_call *call, uint8_t operation,
                      const struct instr_mpi_blocks *out, const struct instr_mpi_blocks *in,
                      int target, const MPI_Request *request)
{
    struct instr_record record = {
        .kind = INSTR_RECORD_RMA_ATOMIC,
        .operation = operation,
        .bytes = instr_mpi_bytes(out->count, out->type),
        .bytes_received = instr_mpi_bytes(in->count, in->type),
    };
    issue(call, record, target, request);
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
static struct partners keep_partners(const uint32_t *ranks, uint32_t count)
{
    if (!instr_vec_try_reserve(&group_ids, group_ids.count + 1))
        return NO_PARTNERS;
    uint32_t number = instr_keys_try_add(&groups, ranks, count * sizeof *ranks);
    if (number == INSTR_NO_KEY)
        return NO_PARTNERS;
    struct instr_ids kept = {count, (const void *)groups.list.items[number].bytes};
    if (number == group_ids.count)
        group_ids.items[group_ids.count++] =
            instr_define(&(struct instr_definition){.kind = INSTR_DEF_GROUP, .group = kept});
    return (struct partners){group_ids.items[number], kept};
}

static struct partners partners_in(MPI_Group group)
{
    uint32_t *ranks = NULL;
    uint32_t count = 0;
    struct partners partners = NO_PARTNERS;
    if (group != MPI_GROUP_NULL && instr_mpi_world_ranks(group, &ranks, &count)) {
        instr_mpi_lock();
        partners = keep_partners(ranks, count);
        instr_mpi_unlock();
    }
    free(ranks);
    return partners;
}

void instr_mpi_choose_partners(struct instr_mpi_call *call, enum instr_mpi_epoch epoch,
                               MPI_Group group, MPI_Win handle)
{
    struct window *window = find(handle);
    call->object = window;
    if (window)
        window->partners[epoch] = partners_in(group);
}

void instr_mpi_await_partners(struct instr_mpi_call *call, enum instr_mpi_epoch epoch,
                              MPI_Win handle)
{
    const struct window *window = find(handle);
    if (!window)
        return;
    struct instr_ids ranks = window->partners[epoch].ranks;
    uint32_t awaited = epoch == INSTR_MPI_ACCESS ? INSTR_AWAITED_POST : INSTR_AWAITED_COMPLETE;
    struct instr_mpi_waits waits;
    waits.count = 0;
    for (uint32_t i = 0; i < ranks.count; i++) {
        struct instr_wait wait = {awaited, instr_mpi_world.id, ranks.items[i], {window->id}};
        if (!instr_mpi_waits_add(&waits, wait))
            break;
    }
    instr_mpi_await_each(call, &waits);
}

static void write_group_sync(struct instr_mpi_call *call, const struct window *window,
                             enum instr_mpi_epoch epoch, uint32_t level)
{
    if (window->partners[epoch].group != INSTR_NO_ID)
        instr_mpi_write(call, &(struct instr_record){.kind = INSTR_RECORD_RMA_GROUP_SYNC,
                                                     .flags = level,
                                                     .window = window->id,
                                                     .group = window->partners[epoch].group});
}

void instr_mpi_open_epoch(struct instr_mpi_call *call, enum instr_mpi_epoch epoch)
{
    struct window *window = call->object;
    if (window && call->result == MPI_SUCCESS)
        write_group_sync(call, window, epoch, INSTR_RMA_LEVEL_PROCESS);
    else if (window)
        window->partners[epoch] = NO_PARTNERS;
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
    window->partners[epoch] = NO_PARTNERS;
}

static struct instr_record lock_record(uint8_t kind, const struct window *window, int target)
{
    return (struct instr_record){
        .kind = kind,
        .window = window->id,
        .peer = instr_mpi_id_or_any(target),
    };
}

void instr_mpi_lock_window(struct instr_mpi_call *call, int type, int target)
{
    const struct window *window = call->object;
    if (!window)
        return;
    struct instr_record record = lock_record(INSTR_RECORD_RMA_REQUEST_LOCK, window, target);
    record.lock_type = type == MPI_LOCK_SHARED ? INSTR_LOCK_SHARED : INSTR_LOCK_EXCLUSIVE;
    instr_mpi_enter(call, &record);
}

void instr_mpi_unlock_window(struct instr_mpi_call *call, int target)
{
    struct window *window = call->object;
    if (!window)
        return;
    complete_transfers(call, window, INSTR_MPI_REMOTE, target);
    call->record = lock_record(INSTR_RECORD_RMA_RELEASE_LOCK, window, target);
    call->has_record = true;
}

void instr_mpi_flush_window(struct instr_mpi_call *call, enum instr_mpi_reach reach, int target)
{
    struct window *window = call->object;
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
