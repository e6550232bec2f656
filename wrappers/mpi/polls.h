/* Folds polls that found nothing. A run of them, up to the thread's next event, becomes one visit
 * without length for each call site, which carries their number and summed time. */
#pragma once

#include "wrappers/mpi/callers.h"

#pragma GCC visibility push(hidden)

enum { INSTR_MPI_POLL_SITES = 32 };

struct instr_mpi_poll {
    struct instr_region *region;
    const void *return_address;
    const struct instr_mpi_stack *callers;
    uint64_t count, ticks;
};

struct instr_mpi_polls {
    unsigned count;
    uint64_t end;      /* of the latest poll */
    uint64_t deadline; /* when they are written even without an event */
    uint64_t patience; /* ticks from the first poll to the deadline */
    struct instr_mpi_poll sites[INSTR_MPI_POLL_SITES];
};

void instr_mpi_fold_poll(const struct instr_mpi_call *call);

/** Writes the calling thread's folded polls now. */
void instr_mpi_flush_polls(struct instr_mpi_polls *polls);

#pragma GCC visibility pop
