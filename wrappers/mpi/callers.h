/* The functions that led to an MPI call, for a program that has no probes of its own. They are
 * entered and left with the call, so they hold its time and none of their own. */
#pragma once

#include "common/map.h"
#include "wrappers/mpi/call.h"

#pragma GCC visibility push(hidden)

enum { INSTR_MPI_MOST_CALLERS = 64 };

struct instr_mpi_stack;

/** A thread's known stacks. */
struct instr_mpi_stacks {
    struct instr_map by_site;
    unsigned count;
    uint32_t unloads; /* the count at which they hold */
};

/** The callers of the call in progress, or NULL. They last until the thread's polls are flushed. */
const struct instr_mpi_stack *instr_mpi_callers(struct instr_mpi_site site);

/** Enters them, the outermost first, and returns its token. Accepts NULL. */
instr_token instr_mpi_enter_callers(const struct instr_mpi_stack *stack, uint64_t time);

#pragma GCC visibility pop
