/* The steps that begin and end a job.
 *
 * The adapter communicates only where all ranks must meet anyway: in MPI_Init and MPI_Finalize,
 * where a session makes a communicator of them all, and when the last session ends after that.
 * Every rank takes part, whatever it records, so that none waits for another in vain. */
#pragma once

#include "wrappers/mpi/call.h"

#pragma GCC visibility push(hidden)

/** Precedes MPI_Init and MPI_Session_init, so that a job that dies in there is known as one. */
void instr_mpi_expect_job(struct instr_mpi_call *call);

void instr_mpi_join_job(struct instr_mpi_call *call);
void instr_mpi_leave_job(struct instr_mpi_call *call);
void instr_mpi_end_job(struct instr_mpi_call *call);

/** MPI_Session_init may be local, so only rank 0 gets its place in the experiment there. The others
 *  get theirs in instr_mpi_meet_job, or else from sealing. */
void instr_mpi_open_session(struct instr_mpi_call *call, instr_mpi_session session);

/** After a session has made a communicator. They do nothing unless all ranks are in it. The first
 *  is part of the call, and the second, which follows its Leave, is a region of its own. */
void instr_mpi_await_job(struct instr_mpi_call *call, MPI_Comm handle);
void instr_mpi_meet_job(struct instr_mpi_call *call, MPI_Comm handle);

/** Before and after MPI_Session_finalize. */
void instr_mpi_close_session(struct instr_mpi_call *call, const instr_mpi_session *session);
void instr_mpi_end_session(struct instr_mpi_call *call);

void instr_mpi_abort(struct instr_mpi_call *call, int code);

/** MPI_Pcontrol: 0 switches the function probes off, 1 on. Other levels mean nothing to us. */
void instr_mpi_control(struct instr_mpi_call *call, int level);

#pragma GCC visibility pop
