/* The steps of one-sided communication. */
#pragma once

#include "wrappers/mpi/collectives.h"

#pragma GCC visibility push(hidden)

enum { INSTR_MPI_ALL_TARGETS = INT32_MIN };

enum instr_mpi_epoch { INSTR_MPI_ACCESS, INSTR_MPI_EXPOSURE };

/** Where a transfer is known to have ended. */
enum instr_mpi_reach { INSTR_MPI_LOCAL, INSTR_MPI_REMOTE };

/** Follows instr_mpi_await_members. */
void instr_mpi_create_window(struct instr_mpi_call *call, const MPI_Win *handle);
void instr_mpi_name_window(struct instr_mpi_call *call, MPI_Win handle, const char *name);

/** The three steps of MPI_Win_free. */
void instr_mpi_forget_window(struct instr_mpi_call *call, const MPI_Win *handle);
void instr_mpi_begin_destruction(struct instr_mpi_call *call);
void instr_mpi_destroy_window(struct instr_mpi_call *call);

/** Notes that the call may block for `target`, and leaves the window in `call->object`: NULL for
 *  MPI_PROC_NULL, and for a target that MPI will refuse. Precedes each step below with a `target`.
 */
void instr_mpi_await_target(struct instr_mpi_call *call, int target, MPI_Win handle);

/** `request` is NULL in a call that has none. */
void instr_mpi_transfer(struct instr_mpi_call *call, uint8_t kind, MPI_Count count,
                        MPI_Datatype type, int target, const MPI_Request *request);
void instr_mpi_atomic(struct instr_mpi_call *call, uint8_t operation,
                      const struct instr_mpi_blocks *out, const struct instr_mpi_blocks *in,
                      int target, const MPI_Request *request);

/** For a call that is collective over the window's communicator. */
void instr_mpi_await_window(struct instr_mpi_call *call, MPI_Win handle);

void instr_mpi_begin_fence(struct instr_mpi_call *call, MPI_Win handle);
void instr_mpi_end_fence(struct instr_mpi_call *call);

/** Before and after MPI_Win_start and MPI_Win_post. */
void instr_mpi_choose_partners(struct instr_mpi_call *call, enum instr_mpi_epoch epoch,
                               MPI_Group group, MPI_Win handle);
void instr_mpi_open_epoch(struct instr_mpi_call *call, enum instr_mpi_epoch epoch);

/** Notes that the call may block for the other side of the epoch. */
void instr_mpi_await_partners(struct instr_mpi_call *call, enum instr_mpi_epoch epoch,
                              MPI_Win handle);
void instr_mpi_close_epoch(struct instr_mpi_call *call, enum instr_mpi_epoch epoch, bool is_over,
                           MPI_Win handle);

void instr_mpi_lock_window(struct instr_mpi_call *call, int type, int target);
void instr_mpi_unlock_window(struct instr_mpi_call *call, int target);
void instr_mpi_flush_window(struct instr_mpi_call *call, enum instr_mpi_reach reach, int target);
void instr_mpi_sync_window(struct instr_mpi_call *call, MPI_Win handle);

#pragma GCC visibility pop
