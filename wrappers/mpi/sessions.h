/* The sessions that are open, and MPI_Init's part of MPI, which is one more. */
#pragma once

#include "wrappers/mpi/library.h"

#pragma GCC visibility push(hidden)

/** Whether MPI_COMM_WORLD may be used. */
extern bool instr_mpi_has_world;

void instr_mpi_add_session(instr_mpi_session session);

/** False if it was not open. */
bool instr_mpi_remove_session(instr_mpi_session session);

bool instr_mpi_has_sessions(void);

/** The group of all ranks, for the caller to free. */
MPI_Group instr_mpi_session_group(instr_mpi_session session);

/** Turns ranks in `group` into those among all, or into MPI_UNDEFINED. */
void instr_mpi_translate(MPI_Group group, int count, const int *ranks, int *world_ranks);

#pragma GCC visibility pop
