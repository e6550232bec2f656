/* The steps of collective operations. One describes the operation in `call->record`, and the last
 * two record it.
 *
 * Bytes count one transfer per pair of ranks, a rank's transfer to itself included unless that is
 * MPI_IN_PLACE. Arguments that MPI ignores on a rank may hold anything, and are never looked at. */
#pragma once

#include "wrappers/mpi/comm.h"

#pragma GCC visibility push(hidden)

/** The data for, or from, each partner. An array replaces the single value. */
struct instr_mpi_blocks {
    MPI_Count count;
    MPI_Datatype type;
    bool are_large; /* `counts` holds MPI_Count, and not int */
    const void *counts;
    const MPI_Datatype *types;
};

/** Starts the record. Returns `call->object`; with NULL, the operation goes unrecorded. */
struct instr_mpi_comm *instr_mpi_describe(struct instr_mpi_call *call, uint8_t operation,
                                          MPI_Comm handle);

void instr_mpi_barrier(struct instr_mpi_call *call, MPI_Comm handle);
void instr_mpi_one_to_all(struct instr_mpi_call *call, uint8_t operation,
                          const struct instr_mpi_blocks *out, const void *receive_buffer,
                          const struct instr_mpi_blocks *in, int root, MPI_Comm handle);
void instr_mpi_all_to_one(struct instr_mpi_call *call, uint8_t operation, const void *send_buffer,
                          const struct instr_mpi_blocks *out, const struct instr_mpi_blocks *in,
                          int root, MPI_Comm handle);
void instr_mpi_all_to_all(struct instr_mpi_call *call, uint8_t operation, const void *send_buffer,
                          const struct instr_mpi_blocks *out, const struct instr_mpi_blocks *in,
                          MPI_Comm handle);
void instr_mpi_reduce_scatter(struct instr_mpi_call *call, uint8_t operation,
                              const void *send_buffer, const struct instr_mpi_blocks *blocks,
                              MPI_Comm handle);
void instr_mpi_scan(struct instr_mpi_call *call, uint8_t operation, const void *send_buffer,
                    const struct instr_mpi_blocks *blocks, MPI_Comm handle);

/** Recorded as ALLTOALLV, the operation in which no reader expects all ranks to wait for all. */
void instr_mpi_neighbors(struct instr_mpi_call *call, const struct instr_mpi_blocks *out,
                         const struct instr_mpi_blocks *in, MPI_Comm handle);

/** `request` is NULL in a call that blocks. */
void instr_mpi_begin_collective(struct instr_mpi_call *call, const MPI_Request *request);
void instr_mpi_end_collective(struct instr_mpi_call *call, const MPI_Request *request);

/** A request for the end of buffered sends is recorded as a collective of this rank alone. */
void instr_mpi_start_flush(struct instr_mpi_call *call, const MPI_Request *request);

#pragma GCC visibility pop
