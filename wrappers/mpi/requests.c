#include "wrappers/mpi/requests.h"

#include "wrappers/mpi/handles.h"
#include "wrappers/mpi/lock.h"

#include <stdlib.h>

enum { ENTRIES_PER_BLOCK = 256 };

/* The entries with one handle form a ring, in which the oldest follows the newest. */
struct entry {
    struct instr_mpi_request request;
    const MPI_Request *place;
    struct entry *older, *newer;
};

static struct instr_map newest_by_handle;
static struct entry *unused; /* linked by `older` */

static void recycle(struct entry *entry)
{
    entry->older = unused;
    unused = entry;
}

static bool have_unused(void)
{
    struct entry *block = unused ? NULL : malloc(ENTRIES_PER_BLOCK * sizeof *block);
    for (int i = ENTRIES_PER_BLOCK; block && i-- > 0;)
        recycle(&block[i]);
    return unused != NULL;
}

static void link_newest(struct entry *entry, uint64_t *slot)
{
    struct entry *previous = (struct entry *)(uintptr_t)*slot;
    entry->older = previous ? previous : entry;
    entry->newer = previous ? previous->newer : entry;
    entry->older->newer = entry;
    entry->newer->older = entry;
    *slot = (uintptr_t)entry;
}

void instr_mpi_request_add(const MPI_Request *place, const struct instr_mpi_request *request)
{
    instr_mpi_lock();
    uint64_t *slot =
        have_unused() ? instr_map_try_slot(&newest_by_handle, INSTR_MPI_KEY(*place)) : NULL;
    if (slot) {
        struct entry *entry = unused;
        unused = entry->older;
        entry->request = *request;
        entry->place = place;
        link_newest(entry, slot);
    }
    instr_mpi_unlock();
    if (!slot)
        instr_mpi_out_of_memory();
}

/* The newest that the call can mean, so that one whose end we missed does no harm. Among requests
 * that were complete from the start any will do, but the program's own order reads best. */
static struct entry *choose(struct entry *newest, struct instr_mpi_request_key key)
{
    struct entry *oldest = newest->newer;
    struct entry *entry = newest;
    while (entry->request.record.request > key.last_id) {
        if (entry == oldest)
            return NULL;
        entry = entry->older;
    }
    bool oldest_fits = oldest->place == key.place &&
                       oldest->request.record.request <= key.last_id &&
                       oldest->request.record.kind != INSTR_RECORD_MPI_IRECV;
    return entry->place != key.place && oldest_fits ? oldest : entry;
}

static void unlink_entry(struct entry *entry, MPI_Request handle, uint64_t *slot)
{
    if (entry->older == entry) {
        instr_map_remove(&newest_by_handle, INSTR_MPI_KEY(handle));
    } else {
        entry->older->newer = entry->newer;
        entry->newer->older = entry->older;
        if (*slot == (uintptr_t)entry)
            *slot = (uintptr_t)entry->older;
    }
    recycle(entry);
}

bool instr_mpi_request_change(struct instr_mpi_request_key key,
                              enum instr_mpi_request_change change,
                              struct instr_mpi_request *request)
{
    instr_mpi_lock();
    uint64_t *slot = instr_map_find(&newest_by_handle, INSTR_MPI_KEY(key.handle));
    struct entry *entry = slot ? choose((struct entry *)(uintptr_t)*slot, key) : NULL;
    if (entry) {
        *request = entry->request;
        if (change == INSTR_MPI_COMPLETE)
            change = request->is_persistent ? INSTR_MPI_DEACTIVATE : INSTR_MPI_REMOVE;
        if (change == INSTR_MPI_CANCEL)
            entry->request.is_cancelling = true;
        else if (change == INSTR_MPI_DEACTIVATE)
            entry->request.is_active = false;
        else if (change == INSTR_MPI_REMOVE)
            unlink_entry(entry, key.handle, slot);
    }
    instr_mpi_unlock();
    return entry != NULL;
}

void instr_mpi_track(const MPI_Request *place, const struct instr_record *record)
{
    struct instr_mpi_request request = {.is_active = true};
    if (record)
        request.record = *record;
    else
        request.record.request = instr_mpi_new_id();
    instr_mpi_request_add(place, &request);
}

void instr_mpi_ignore_request(struct instr_mpi_call *call, const MPI_Request *place)
{
    (void)call;
    instr_mpi_track(place, NULL);
}
