/* An empty result with a trace's definitions. */
#pragma once

#include "cube/cube.h"
#include "trace/read/reader.h"

/** Adds the regions, the system tree, the topologies and what is known of the run. Regions and
 *  locations keep the trace's indices. There are no metrics or call paths yet. */
struct cube *frame_new(const struct instr_trace *trace);

cube_id frame_add_region(struct cube *cube, const struct instr_trace_region *region);

/** The metric for an attribute that holds an amount, such as "instr::flops". */
cube_id frame_add_amount(struct cube *cube, const struct instr_trace_attribute *attribute);
