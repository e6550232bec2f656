/* The one lock around the adapter's tables. It costs nothing below MPI_THREAD_MULTIPLE. Hold it
 * briefly, and never across a call of MPI. It is no pthread mutex, since those are measured. */
#pragma once

#include <sched.h>
#include <stdbool.h>

#pragma GCC visibility push(hidden)

extern struct instr_mpi_lock {
    bool is_needless; /* set by MPI_Init */
    bool is_held;
} instr_mpi_tables;

static inline void instr_mpi_lock(void)
{
    if (instr_mpi_tables.is_needless)
        return;
    while (__atomic_test_and_set(&instr_mpi_tables.is_held, __ATOMIC_ACQUIRE))
        sched_yield();
}

static inline void instr_mpi_unlock(void)
{
    __atomic_clear(&instr_mpi_tables.is_held, __ATOMIC_RELEASE);
}

#pragma GCC visibility pop
