/* The steps of calls that wait for, test, cancel and free requests. */
#pragma once

#include "wrappers/mpi/call.h"
#include "wrappers/mpi/requests.h"

#pragma GCC visibility push(hidden)

/** Keeps the handles, which the call may overwrite, and supplies the statuses if the program
 *  ignores them. `statuses` may be NULL. */
void instr_mpi_watch(struct instr_mpi_call *call, int count, const MPI_Request *requests,
                     MPI_Status **statuses, int status_count);

/** Notes what the watched requests wait for. The analyzer works out which were left over. */
void instr_mpi_await_requests(struct instr_mpi_call *call);

/** Record the requests that have ended. `flag` is NULL in a call that blocks. */
void instr_mpi_complete_all(struct instr_mpi_call *call, const int *flag,
                            const MPI_Status *statuses);
void instr_mpi_complete_any(struct instr_mpi_call *call, const int *flag, const int *index,
                            const MPI_Status *status);
void instr_mpi_complete_some(struct instr_mpi_call *call, const int *count, const int *indices,
                             const MPI_Status *statuses);

/** MPI_Request_get_status: the operation ends here, though its request stays. */
void instr_mpi_peeked(struct instr_mpi_call *call, bool is_done, MPI_Request handle,
                      const MPI_Status *status);

/** The same for `count` watched requests: those of `indices`, or with NULL the first. */
void instr_mpi_peeked_some(struct instr_mpi_call *call, int count, const int *indices,
                           const MPI_Status *statuses);

void instr_mpi_cancel(struct instr_mpi_call *call, const MPI_Request *place);

/** MPI_Request_free. A receive that is still under way is recorded by the second function, when
 *  MPI ends, with the envelope and size that it was posted with. */
void instr_mpi_abandon(struct instr_mpi_call *call, const MPI_Request *place);
void instr_mpi_complete_abandoned(struct instr_mpi_call *call);

#pragma GCC visibility pop
