#include "trace/read/peers.h"

static bool holds(const struct instr_trace *trace, const struct instr_trace_group *group,
                  uint32_t process)
{
    for (uint32_t rank = 0; rank < group->size; rank++) {
        uint32_t location = group->locations[rank];
        if (location != INSTR_NO_ID && trace->locations[location].process == process)
            return true;
    }
    return group->is_self;
}

uint32_t instr_trace_remote_group(const struct instr_trace *trace, uint32_t process,
                                  struct instr_map *cache, uint32_t comm)
{
    const uint64_t *known = instr_map_find(cache, comm);
    if (known)
        return (uint32_t)*known;
    const struct instr_trace_comm *sides = &trace->comms[comm];
    uint32_t remote =
        holds(trace, &trace->groups[sides->group], process) ? sides->other_group : sides->group;
    *instr_map_slot(cache, comm) = remote;
    return remote;
}
