#include "wrappers/mpi/files.h"

#include "measurement/api/define.h"
#include "wrappers/mpi/comm.h"
#include "wrappers/mpi/handles.h"
#include "wrappers/mpi/requests.h"

#include <stdlib.h>

struct file {
    uint32_t id, comm;
    uint32_t number;               /* the same on all who opened it */
    struct instr_record split_end; /* MPI allows one split collective at a time */
};

static struct instr_map files;

static struct instr_record opening(uint32_t id, int access)
{
    struct instr_record record = {.kind = INSTR_RECORD_IO_CREATE_HANDLE, .file = id};
    record.operation = INSTR_IO_READ_WRITE;
    if (access & MPI_MODE_RDONLY)
        record.operation = INSTR_IO_READ_ONLY;
    if (access & MPI_MODE_WRONLY)
        record.operation = INSTR_IO_WRITE_ONLY;
    record.flags = (access & MPI_MODE_CREATE ? INSTR_IO_CREATE : 0) |
                   (access & MPI_MODE_EXCL ? INSTR_IO_EXCLUSIVE : 0);
    record.status = (access & MPI_MODE_APPEND ? INSTR_IO_APPEND : 0) |
                    (access & MPI_MODE_DELETE_ON_CLOSE ? INSTR_IO_DELETE_ON_CLOSE : 0);
    return record;
}

void instr_mpi_open_file(struct instr_mpi_call *call, const char *path, int access,
                         const MPI_File *handle)
{
    const struct instr_mpi_comm *comm = call->object;
    uint32_t id;
    if (!instr_mpi_define_handle(call, INSTR_DEF_FILE, path, &id))
        return;
    struct file *file = malloc(sizeof *file);
    if (file)
        *file = (struct file){.id = id, .comm = comm->id, .number = comm->children % INSTR_NO_ID};
    call->record = opening(id, access);
    call->has_record = instr_mpi_handle_add(&files, INSTR_MPI_KEY(*handle), file);
}

static void await_sharers(struct instr_mpi_call *call, const struct file *file)
{
    instr_mpi_await_comm(call, file ? file->comm : INSTR_NO_ID, file ? file->number : INSTR_NO_ID);
}

void instr_mpi_await_file(struct instr_mpi_call *call, MPI_File handle)
{
    await_sharers(call, instr_mpi_handle_find(&files, INSTR_MPI_KEY(handle)));
}

void instr_mpi_close_file(struct instr_mpi_call *call, const MPI_File *handle)
{
    struct file *file = NULL;
    if (handle && instr_mpi_world.size > 0)
        file = instr_mpi_handle_take(&files, INSTR_MPI_KEY(*handle));
    if (call->active)
        await_sharers(call, file);
    if (file && call->active) {
        call->record =
            (struct instr_record){.kind = INSTR_RECORD_IO_DESTROY_HANDLE, .file = file->id};
        call->has_record = true;
    }
    free(file);
}

/* Records the beginning of an operation, and leaves its end in `call->record`. */
static struct file *begin(struct instr_mpi_call *call, uint8_t mode, uint32_t flags,
                          MPI_File handle, MPI_Count count, MPI_Datatype type)
{
    struct file *file = instr_mpi_handle_find(&files, INSTR_MPI_KEY(handle));
    if (!file)
        return NULL;
    call->record = (struct instr_record){
        .kind = INSTR_RECORD_IO_OPERATION_BEGIN,
        .operation = mode,
        .file = file->id,
        .flags = flags,
        .bytes = instr_mpi_bytes(count, type),
        .request = instr_mpi_new_id(),
    };
    instr_mpi_enter(call, &call->record);
    call->record.kind = INSTR_RECORD_IO_OPERATION_COMPLETE;
    return file;
}

void instr_mpi_access_file(struct instr_mpi_call *call, uint8_t mode, uint32_t flags,
                           MPI_File handle, MPI_Count count, MPI_Datatype type,
                           const MPI_Status *status)
{
    call->has_record = begin(call, mode, flags, handle, count, type) != NULL;
    if (call->has_record && status)
        instr_mpi_limit_read(&call->record, status);
}

void instr_mpi_start_access(struct instr_mpi_call *call, uint8_t mode, uint32_t flags,
                            MPI_File handle, MPI_Count count, MPI_Datatype type,
                            const MPI_Request *request)
{
    struct file *file = begin(call, mode, flags | INSTR_IO_NON_BLOCKING, handle, count, type);
    if (request)
        instr_mpi_track(request, file ? &call->record : NULL);
    else if (file)
        file->split_end = call->record;
    call->record.kind = INSTR_RECORD_IO_OPERATION_ISSUED;
    call->has_record = file != NULL;
}

void instr_mpi_end_split_access(struct instr_mpi_call *call, MPI_File handle,
                                const MPI_Status *status)
{
    struct file *file = instr_mpi_handle_find(&files, INSTR_MPI_KEY(handle));
    if (!file || !file->split_end.kind)
        return;
    call->record = file->split_end;
    call->has_record = true;
    file->split_end.kind = 0;
    instr_mpi_limit_read(&call->record, status);
}
