/* The one lock around the adapter's tables. It costs nothing below MPI_THREAD_MULTIPLE. Hold it
 * briefly, and never across a call of MPI. */
#pragma once

#include "common/lock.h"

#pragma GCC visibility push(hidden)

extern struct instr_mpi_lock {
    bool is_needless; /* set by MPI_Init, unless there are sessions */
    instr_lock lock;
    uint64_t last_id; /* see handles.h */
} instr_mpi_tables;

static inline void instr_mpi_lock(void)
{
    if (!instr_mpi_tables.is_needless)
        instr_lock_take(&instr_mpi_tables.lock);
}

static inline void instr_mpi_unlock(void)
{
    instr_lock_drop(&instr_mpi_tables.lock);
}

#pragma GCC visibility pop
