/* The table of open requests. Every operation takes constant time.
 *
 * A handle does not identify a request. Libraries give one handle to all that are complete from
 * the start, and another thread may get a handle again before we have seen it complete. */
#pragma once

#include "wrappers/mpi/call.h"

#pragma GCC visibility push(hidden)

struct instr_mpi_request {
    /** MPI_ISEND or MPI_IRECV with the posted envelope, the record that completes any other kind
     *  of operation, or of kind 0 if nothing is recorded. */
    struct instr_record record;
    bool is_persistent, is_active, is_cancelling;
};

/** What a call knows of a request. */
struct instr_mpi_request_key {
    MPI_Request handle;
    const MPI_Request *place; /* where the program keeps it, or NULL */
    uint64_t last_id;         /* instr_mpi_last_id() before the call */
};

/** `request->record.request` must be a new id. */
void instr_mpi_request_add(const MPI_Request *place, const struct instr_mpi_request *request);

enum instr_mpi_request_change {
    INSTR_MPI_KEEP,
    INSTR_MPI_CANCEL,
    INSTR_MPI_DEACTIVATE,
    INSTR_MPI_COMPLETE, /* deactivates a persistent one, and removes any other */
    INSTR_MPI_REMOVE,
};

/** Stores the request as it was before the change. False if it is not in the table. */
bool instr_mpi_request_change(struct instr_mpi_request_key key,
                              enum instr_mpi_request_change change,
                              struct instr_mpi_request *request);

/** Keeps the request of an operation that is under way. NULL if there is nothing to record of it:
 *  it is kept all the same, as it may share its handle with others. */
void instr_mpi_track(const MPI_Request *place, const struct instr_record *record);

/** The step for that. */
void instr_mpi_ignore_request(struct instr_mpi_call *call, const MPI_Request *place);

#pragma GCC visibility pop
