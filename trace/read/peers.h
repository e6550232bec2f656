/* Which process a rank in a communicator stands for. */
#pragma once

#include "common/map.h"
#include "trace/read/reader.h"

/** The group of an inter-communicator that does not hold `process`. `cache` is the caller's: one
 *  for each process, empty at first. */
uint32_t instr_trace_remote_group(const struct instr_trace *trace, uint32_t process,
                                  struct instr_map *cache, uint32_t comm);

/** The process that `process` calls `rank` in a communicator, or INSTR_NO_ID. */
static inline uint32_t instr_trace_peer(const struct instr_trace *trace, uint32_t process,
                                        struct instr_map *cache, uint32_t comm, uint32_t rank)
{
    if (comm >= trace->comm_count)
        return INSTR_NO_ID;
    bool is_inter = trace->comms[comm].other_group != INSTR_NO_ID;
    const struct instr_trace_group *group =
        &trace->groups[is_inter ? instr_trace_remote_group(trace, process, cache, comm)
                                : trace->comms[comm].group];
    if (group->is_self && rank == 0)
        return process;
    if (rank >= group->size || group->locations[rank] == INSTR_NO_ID)
        return INSTR_NO_ID;
    return trace->locations[group->locations[rank]].process;
}
