#include "wrappers/mpi/handles.h"

#include "measurement/api/job.h"
#include "wrappers/mpi/lock.h"

#include <stdlib.h>

struct instr_mpi_lock instr_mpi_tables;

bool instr_mpi_handle_add(struct instr_map *table, uint64_t key, void *object)
{
    instr_mpi_lock();
    uint64_t *slot = object ? instr_map_try_slot(table, key) : NULL;
    void *unused = slot ? (void *)(uintptr_t)*slot : object;
    if (slot)
        *slot = (uintptr_t)object;
    instr_mpi_unlock();
    free(unused);
    if (!slot)
        instr_mpi_out_of_memory();
    return slot != NULL;
}

void *instr_mpi_handle_find(const struct instr_map *table, uint64_t key)
{
    instr_mpi_lock();
    const uint64_t *slot = instr_map_find(table, key);
    void *object = slot ? (void *)(uintptr_t)*slot : NULL;
    instr_mpi_unlock();
    return object;
}

void *instr_mpi_handle_take(struct instr_map *table, uint64_t key)
{
    instr_mpi_lock();
    const uint64_t *slot = instr_map_find(table, key);
    void *object = slot ? (void *)(uintptr_t)*slot : NULL;
    instr_map_remove(table, key);
    instr_mpi_unlock();
    return object;
}

void instr_mpi_out_of_memory(void)
{
    static bool was_said;
    if (__atomic_test_and_set(&was_said, __ATOMIC_RELAXED))
        return;
    instr_say_once("out of memory: some MPI operations are not recorded");
    instr_note("Memory ran out, so some MPI operations were not recorded.");
}
