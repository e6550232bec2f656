/* <instr/instr.h>, for the library itself and for adapters that pass on another library's events.
 */
#pragma once

#define INSTR_ENABLED 1
#include "instr/instr.h"

#include "measurement/api/api.h"

/** For events that may overlap. Those still open inside `event` go on after it, with no further
 *  visit counted. An event that is not open is ignored. */
INSTR_EXPORT void instr_event_end_overlapping(instr_event *event);
