/* The steps that begin and end a job.
 *
 * MPI_Init and MPI_Finalize are the only calls in which the adapter communicates. Every rank takes
 * part, whatever it records, so that none waits for another in vain. */
#pragma once

#include "wrappers/mpi/call.h"

#pragma GCC visibility push(hidden)

/** Precedes MPI_Init, so that a job that dies in there is known as one. */
void instr_mpi_expect_job(struct instr_mpi_call *call);

void instr_mpi_join_job(struct instr_mpi_call *call);
void instr_mpi_leave_job(struct instr_mpi_call *call);
void instr_mpi_end_job(struct instr_mpi_call *call);
void instr_mpi_abort(struct instr_mpi_call *call, int code);

/** MPI_Pcontrol: 0 switches the function probes off, 1 on. Other levels mean nothing to us. */
void instr_mpi_control(struct instr_mpi_call *call, int level);

#pragma GCC visibility pop
