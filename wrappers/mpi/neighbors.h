/* Whom a rank exchanges with in neighbourhood collectives. */
#pragma once

#include "wrappers/mpi/comm.h"

#pragma GCC visibility push(hidden)

/** Defines INSTR_SOURCES_COMM and INSTR_DESTINATIONS_COMM. `topology` is MPI_Topo_test's answer,
 *  and the counts are those of a graph. */
void instr_mpi_define_neighbors(struct instr_mpi_comm *comm, MPI_Comm handle, int topology,
                                int sources, int destinations);

#pragma GCC visibility pop
