/* The functions that led to an MPI call, for a program that has no probes of its own. They hold
 * its time and none of their own. */
#pragma once

#include "wrappers/mpi/call.h"

#pragma GCC visibility push(hidden)

enum { INSTR_MPI_MOST_CALLERS = 64 };

/** The callers of the call in progress, or NULL. */
const struct instr_callers *instr_mpi_callers(const struct instr_mpi_call *call);

#pragma GCC visibility pop
