/* Call paths, and quantities that add up along them. Works in trace and in profile mode, also in
 * signal handlers; errno is preserved. */
#pragma once

#include "measurement/api/api.h"

#include <stdint.h>

/** Stands for a call path until the process ends, on any thread. On one location, equal paths have
 *  equal values. 0 is the empty path. */
typedef uint64_t instr_callpath;

/** The calling thread's open regions, after the path that it continues. */
INSTR_EXPORT instr_callpath instr_callpath_current(void);

/** Makes the regions that this thread enters from now on, while it has none open, continue `path`.
 *  An OpenMP worker passes what the master got at the fork, before it enters the parallel region.
 *  The master need not. */
INSTR_EXPORT void instr_callpath_continue(instr_callpath path);

/** Returns a new quantity, or INSTR_NO_ID. `unit` is "occ", "bytes", "sec" or free text.
 *  INSTR_ATTRIBUTE_FLOPS and INSTR_ATTRIBUTE_BYTES are quantities already. Not for handlers. */
INSTR_EXPORT uint32_t instr_quantity_define(const char *name, const char *unit,
                                            const char *description);

/** Adds to a quantity of the current call path, or of `path`, on the calling thread's location.
 *
 *  Sums are kept in the call tree. A trace gets them at its end (see trace/write/sums.h), as DOUBLE
 *  attributes whose description is "[UNIT] DESCRIPTION". For a value per visit, use
 * instr_leave_with. */
INSTR_EXPORT void instr_quantity_add(uint32_t quantity, double value);
INSTR_EXPORT void instr_quantity_add_at(instr_callpath path, uint32_t quantity, double value);
