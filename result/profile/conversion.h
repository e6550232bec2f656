/* What the steps of instr_write_profile share. */
#pragma once

#include "cube/cube.h"
#include "trace/format/definition.h"
#include "trace/read/profile_file.h"
#include "trace/seal/recover.h"

struct profile_location {
    char *bytes;
    struct instr_profile_file file;
    cube_id *cnodes; /* by node; CUBE_NONE for one that stands for no call path */
};

/** One process at a time is in memory. */
struct profile_process {
    const struct instr_run *run;
    const struct instr_trace *trace;
    struct cube *cube;
    uint32_t index, first_location, location_count;
    struct profile_location *locations;
};

/** The region of a node of kind INSTR_NODE_REGION, as an index of the trace and of the cube. */
uint32_t profile_region_of(const struct profile_process *process,
                           const struct instr_profile_node *node);

/** Fills in `cnodes`, adding call paths to the cube. A worker's paths continue the one that forked
 *  them, and a throttled region has the call path of its caller. */
void profile_place_nodes(struct profile_process *process);

/** Adds the times, visits, quantities and counters of all its locations. */
void profile_add_values(const struct profile_process *process);
