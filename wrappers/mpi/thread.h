/* What the adapter keeps for each thread. */
#pragma once

#include "measurement/api/location.h"
#include "wrappers/mpi/callers.h"
#include "wrappers/mpi/polls.h"

#include <stdlib.h>

struct instr_mpi_thread {
    struct instr_mpi_polls polls;
    struct instr_mpi_stacks stacks;
};

/** NULL if the thread does not record. */
static inline struct instr_mpi_thread *instr_mpi_thread(void)
{
    void **slot = instr_location_slot(INSTR_ADAPTER_MPI);
    if (slot && !*slot)
        *slot = calloc(1, sizeof(struct instr_mpi_thread));
    return slot ? *slot : NULL;
}
