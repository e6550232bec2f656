#include "wrappers/mpi/requests.h"

#include <stdlib.h>

enum { REQUESTS_PER_BLOCK = 256, HANDLES_PER_REQUEST = 4 };

struct instr_mpi_requests instr_mpi_requests;

static bool add_block(struct instr_mpi_requests *table)
{
    struct instr_mpi_request *block = malloc(REQUESTS_PER_BLOCK * sizeof *block);
    for (int i = REQUESTS_PER_BLOCK; block && i-- > 0; table->capacity++) {
        block[i].older = table->unused;
        table->unused = &block[i];
    }
    return block != NULL;
}

/* For a library whose handles are ever new. */
static void drop_idle_handles(struct instr_map *map)
{
    struct instr_map kept = {0};
    struct instr_map_entry entry;
    for (size_t at = 0; instr_map_next(map, &at, &entry);) {
        uint64_t *slot = entry.value ? instr_map_try_slot(&kept, entry.key) : NULL;
        if (slot) {
            *slot = entry.value;
        } else if (entry.value) {
            instr_map_free(&kept);
            return;
        }
    }
    instr_map_free(map);
    *map = kept;
}

static __attribute__((noinline)) uint64_t *make_room(MPI_Request handle)
{
    struct instr_mpi_requests *table = &instr_mpi_requests;
    if (!table->unused && !add_block(table))
        return NULL;
    if (table->newest_by_handle.count > HANDLES_PER_REQUEST * table->capacity)
        drop_idle_handles(&table->newest_by_handle);
    return instr_map_try_slot(&table->newest_by_handle, INSTR_MPI_KEY(handle));
}

struct instr_mpi_request *instr_mpi_request_add(const MPI_Request *place, bool is_persistent,
                                                bool is_active)
{
    uint64_t *slot = instr_map_find(&instr_mpi_requests.newest_by_handle, INSTR_MPI_KEY(*place));
    if (__builtin_expect(!slot || !instr_mpi_requests.unused, 0) && !(slot = make_room(*place)))
        return NULL;
    struct instr_mpi_request *request = instr_mpi_requests.unused;
    struct instr_mpi_request *previous = (void *)(uintptr_t)*slot;
    instr_mpi_requests.unused = request->older;
    request->is_persistent = is_persistent;
    request->is_active = is_active;
    request->is_cancelling = false;
    request->place = place;
    request->older = request->newer = request;
    if (previous) {
        request->older = previous;
        request->newer = previous->newer;
        request->newer->older = previous->newer = request;
    }
    *slot = (uintptr_t)request;
    return request;
}

void instr_mpi_request_put(const MPI_Request *place, const struct instr_mpi_request *model)
{
    instr_mpi_lock();
    struct instr_mpi_request *request =
        instr_mpi_request_add(place, model->is_persistent, model->is_active);
    if (request) {
        request->record = model->record;
        request->destination = model->destination;
        request->send_tag = model->send_tag;
    }
    instr_mpi_unlock();
    if (!request)
        instr_mpi_out_of_memory();
}

/* The newest that the call can mean, so that one whose end we missed does no harm. Among requests
 * that were complete from the start any will do, but the program's own order reads best. */
struct instr_mpi_request *instr_mpi_request_choose(struct instr_mpi_request *newest,
                                                   const MPI_Request *place, uint64_t last_id)
{
    struct instr_mpi_request *oldest = newest->newer;
    struct instr_mpi_request *request = newest;
    while (request->record.request > last_id) {
        if (request == oldest)
            return NULL;
        request = request->older;
    }
    bool oldest_fits = oldest->place == place && oldest->record.request <= last_id &&
                       oldest->record.kind != INSTR_RECORD_MPI_IRECV;
    return request->place != place && oldest_fits ? oldest : request;
}

bool instr_mpi_request_change(struct instr_mpi_request_key key,
                              enum instr_mpi_request_change change,
                              struct instr_mpi_request *request)
{
    uint64_t *slot;
    instr_mpi_lock();
    struct instr_mpi_request *found = instr_mpi_request_find(key, &slot);
    if (found) {
        *request = *found;
        if (change == INSTR_MPI_CANCEL)
            found->is_cancelling = true;
        else if (change == INSTR_MPI_DEACTIVATE)
            found->is_active = false;
        else
            instr_mpi_request_remove(found, slot);
    }
    instr_mpi_unlock();
    return found != NULL;
}

void instr_mpi_track(const MPI_Request *place, const struct instr_record *record)
{
    struct instr_mpi_request request = {
        .record = record ? *record : (struct instr_record){.request = instr_mpi_new_id()},
        .is_active = true};
    instr_mpi_request_put(place, &request);
}
