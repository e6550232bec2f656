/* Tables from MPI handles to what we know of them. Thread-safe. */
#pragma once

#include "common/map.h"
#include "wrappers/mpi/lock.h"

#pragma GCC visibility push(hidden)

/** Keeps `object`, which is from malloc, in place of any earlier one. When memory runs out, frees
 *  it, says so and returns false. */
bool instr_mpi_handle_add(struct instr_map *table, uint64_t key, void *object);

void *instr_mpi_handle_find(const struct instr_map *table, uint64_t key);

/** Removes the object, for the caller to free. NULL if there is none. */
void *instr_mpi_handle_take(struct instr_map *table, uint64_t key);

/** A number from 1 that links the start of an operation to its end, unique in the process. */
static inline uint64_t instr_mpi_new_id(void)
{
    if (instr_mpi_tables.is_needless)
        return ++instr_mpi_tables.last_id;
    return __atomic_add_fetch(&instr_mpi_tables.last_id, 1, __ATOMIC_SEQ_CST);
}

/** The latest such number. */
static inline uint64_t instr_mpi_last_id(void)
{
    return __atomic_load_n(&instr_mpi_tables.last_id, __ATOMIC_SEQ_CST);
}

/** Says, once, that records are missing. */
void instr_mpi_out_of_memory(void);

#pragma GCC visibility pop
