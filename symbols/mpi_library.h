/* Tells MPI libraries apart. Nearly all are called libmpi, and a vendor's has the ABI of Open MPI
 * or MPICH under a name of its own. */
#pragma once

/** For an MPI that no adapter can stand before: one of a third ABI, or a static library. */
#define INSTR_MPI_OTHER "other"

/** "openmpi", "mpich" or INSTR_MPI_OTHER; NULL if the file is not an MPI's C library. */
const char *instr_mpi_library_abi(const char *path);
