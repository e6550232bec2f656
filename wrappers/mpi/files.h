/* The steps of MPI-IO. `mode` is an enum instr_io_mode, `flags` are enum instr_io_flag. */
#pragma once

#include "wrappers/mpi/call.h"

#pragma GCC visibility push(hidden)

/** Follows instr_mpi_await_members. */
void instr_mpi_open_file(struct instr_mpi_call *call, const char *path, int access,
                         const MPI_File *handle);
void instr_mpi_close_file(struct instr_mpi_call *call, const MPI_File *handle);

/** For a call that is collective over those who opened the file. */
void instr_mpi_await_file(struct instr_mpi_call *call, MPI_File handle);

/** `status` tells how much was read, and is NULL for a write. */
void instr_mpi_access_file(struct instr_mpi_call *call, uint8_t mode, uint32_t flags,
                           MPI_File handle, MPI_Count count, MPI_Datatype type,
                           const MPI_Status *status);

/** Without a `request` it is a split collective, which the second function ends. */
void instr_mpi_start_access(struct instr_mpi_call *call, uint8_t mode, uint32_t flags,
                            MPI_File handle, MPI_Count count, MPI_Datatype type,
                            const MPI_Request *request);
void instr_mpi_end_split_access(struct instr_mpi_call *call, MPI_File handle,
                                const MPI_Status *status);

/** Cuts the bytes of a read's end record to those that the file had. */
static inline void instr_mpi_limit_read(struct instr_record *end, const MPI_Status *status)
{
    if (end->operation == INSTR_IO_READ && instr_mpi_status_bytes(status) < end->bytes)
        end->bytes = instr_mpi_status_bytes(status);
}

#pragma GCC visibility pop
