/* The table of open requests. Every operation takes constant time.
 *
 * A handle does not identify a request. Libraries give one handle to all that are complete from
 * the start, and another thread may get a handle again before we have seen it complete. */
#pragma once

#include "wrappers/mpi/call.h"
#include "wrappers/mpi/handles.h"

#pragma GCC visibility push(hidden)

/** Kinds of record that only this table knows. */
enum {
    INSTR_MPI_FORETOLD = 250, /* a receive that ends as it was posted, whatever its status says */
    INSTR_MPI_EXCHANGE,       /* a receive with a send, whose id is in `bytes_received` */
    INSTR_MPI_PARTITIONED,    /* a send that begins when no partition is `unready` */
};

struct instr_mpi_request {
    /** MPI_ISEND or MPI_IRECV with the posted envelope, the record that completes any other kind
     *  of operation, one of the above, or of kind 0 if nothing is recorded. */
    struct instr_record record;
    bool is_persistent, is_active, is_cancelling;
    union {
        struct {
            int partitions, unready;
        };
        struct {
            uint32_t destination, send_tag;
        };
    };

    /* The table's own. Those with one handle form a ring, in which the oldest follows the newest.
     */
    const MPI_Request *place;
    struct instr_mpi_request *older, *newer;
};

/** What a call knows of a request. */
struct instr_mpi_request_key {
    MPI_Request handle;
    const MPI_Request *place; /* where the program keeps it, or NULL */
    uint64_t last_id;         /* instr_mpi_last_id() before the call */
};

/* Libraries use their handles again, so one stays in the map, with 0, when its requests are gone.
 */
extern struct instr_mpi_requests {
    struct instr_map newest_by_handle;
    struct instr_mpi_request *unused; /* linked by `older` */
    size_t capacity;
} instr_mpi_requests;

/* The callers of the next four hold the lock, for as long as they use the request. */

/** Returns a new request, whose record the caller fills in. When out of memory, NULL. */
struct instr_mpi_request *instr_mpi_request_add(const MPI_Request *place, bool is_persistent,
                                                bool is_active);

struct instr_mpi_request *instr_mpi_request_choose(struct instr_mpi_request *newest,
                                                   const MPI_Request *place, uint64_t last_id);

/** NULL if it is not in the table. Stores what instr_mpi_request_remove needs. */
static inline struct instr_mpi_request *instr_mpi_request_find(struct instr_mpi_request_key key,
                                                               uint64_t **slot)
{
    *slot = instr_map_find(&instr_mpi_requests.newest_by_handle, INSTR_MPI_KEY(key.handle));
    struct instr_mpi_request *newest = *slot ? (void *)(uintptr_t)**slot : NULL;
    if (!newest || (newest->older == newest && newest->record.request <= key.last_id))
        return newest;
    return instr_mpi_request_choose(newest, key.place, key.last_id);
}

static inline void instr_mpi_request_remove(struct instr_mpi_request *request, uint64_t *slot)
{
    if (request->older == request) {
        *slot = 0;
    } else {
        request->older->newer = request->newer;
        request->newer->older = request->older;
        if (*slot == (uintptr_t)request)
            *slot = (uintptr_t)request->older;
    }
    request->older = instr_mpi_requests.unused;
    instr_mpi_requests.unused = request;
}

enum instr_mpi_request_change {
    INSTR_MPI_CANCEL,
    INSTR_MPI_DEACTIVATE,
    INSTR_MPI_REMOVE,
};

/** Stores the request as it was before the change. False if it is not in the table. */
bool instr_mpi_request_change(struct instr_mpi_request_key key,
                              enum instr_mpi_request_change change,
                              struct instr_mpi_request *request);

/** Keeps a request like `model`, whose `record.request` must be a new id. */
void instr_mpi_request_put(const MPI_Request *place, const struct instr_mpi_request *model);

/** Keeps the request of an operation that is under way. NULL if there is nothing to record of it:
 *  it is kept all the same, as it may share its handle with others. */
void instr_mpi_track(const MPI_Request *place, const struct instr_record *record);

#pragma GCC visibility pop
