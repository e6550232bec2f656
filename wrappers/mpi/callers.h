/* The functions that led to an MPI call. */
#pragma once

#include "measurement/api/location.h"
#include "measurement/api/script.h"
#include "wrappers/mpi/call.h"
#include "wrappers/support/callers.h"

/** The callers of the call in progress, or NULL. */
static inline const struct instr_callers *instr_mpi_callers(const struct instr_mpi_call *call)
{
    return callers_of(instr_location_slot(INSTR_ADAPTER_MPI),
                      (struct call_site){call->site.return_address, call->site.frame, NULL},
                      instr_script_callers(call->start), call->start);
}
