/* The steps of partitioned communication.
 *
 * All the partitions between a start and its completion are one message, which is sent in the call
 * that makes the last of them ready. */
#pragma once

#include "wrappers/mpi/call.h"

#pragma GCC visibility push(hidden)

/** After MPI_Psend_init and MPI_Precv_init. `kind` is that of the message's record. */
void instr_mpi_partition(struct instr_mpi_call *call, uint8_t kind, int partitions, MPI_Count count,
                         MPI_Datatype type, int peer, int tag, MPI_Comm handle,
                         const MPI_Request *place);

/** These come before the real call, since another thread may complete the request right after it.
 */
void instr_mpi_ready_range(struct instr_mpi_call *call, int low, int high, MPI_Request handle);
void instr_mpi_ready_list(struct instr_mpi_call *call, int length, const int *partitions,
                          MPI_Request handle);

/** The Leave names the message, so that a poll for one partition can be tied to its MPI_Pready. */
void instr_mpi_name_partitioned(struct instr_mpi_call *call);
void instr_mpi_arrived(struct instr_mpi_call *call, bool has_arrived, MPI_Request handle);

#pragma GCC visibility pop
