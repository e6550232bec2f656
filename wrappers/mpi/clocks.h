/* Measures how each host's clock differs from that of rank 0. The first and the last function
 * are collective over `all`, which has the ranks in their order. */
#pragma once

#include "wrappers/mpi/library.h"

#pragma GCC visibility push(hidden)

void instr_mpi_clocks_start(MPI_Comm all);

/** If not, the next function does nothing. */
bool instr_mpi_clocks_are_several(void);

void instr_mpi_clocks_stop(MPI_Comm all);

#pragma GCC visibility pop
