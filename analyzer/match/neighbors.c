/* Neighbourhood collectives: each member depends on its neighbours alone. */
#include "analyzer/match/match.h"

static uint64_t list_key(uint32_t comm, uint32_t process, bool of_sources)
{
    return (uint64_t)comm << 32 | process << 1 | of_sources;
}

struct instr_map neighbor_lists(const struct instr_trace *trace)
{
    struct instr_map lists = {0};
    for (uint32_t i = 0; i < trace->comm_count; i++) {
        const struct instr_trace_comm *comm = &trace->comms[i];
        const struct instr_trace_group *group = &trace->groups[comm->group];
        bool of_sources = strcmp(comm->name, INSTR_SOURCES_COMM) == 0;
        if ((!of_sources && strcmp(comm->name, INSTR_DESTINATIONS_COMM) != 0) || group->size == 0 ||
            group->locations[0] == NONE)
            continue;
        uint32_t owner = trace->locations[group->locations[0]].process;
        *instr_map_slot(&lists, list_key(comm->parent, owner, of_sources)) = comm->group;
    }
    return lists;
}

/* An empty block need not be waited for, and only the times show whether a destination was. */
static void link_neighbor(struct analysis *analysis, const struct attendee *own,
                          const struct attendee *neighbor, bool is_source)
{
    if (is_source ? own->arrival->receives && neighbor->enter <= own->leave
                  : awaited_latecomer(analysis, own->done, neighbor->start))
        add_handoff(analysis, own->done, neighbor->start, LINK_NEIGHBOR);
    struct point completion = waiting_since(analysis, neighbor->done);
    if (own->arrival->is_nonblocking && awaited_latecomer(analysis, own->done, completion))
        add_handoff(analysis, own->done, completion, LINK_LATECOMER);
}

static bool link_side(struct analysis *analysis, const struct instr_map *lists,
                      const struct meeting *meeting, const struct attendee *own, bool of_sources)
{
    const struct instr_trace *trace = analysis->trace;
    uint32_t process = trace->locations[own->start.location].process;
    const struct instr_trace_comm *comm = &trace->comms[meeting->series];
    uint32_t topology =
        strcmp(comm->name, INSTR_NEIGHBORHOOD_COMM) ? meeting->series : comm->parent;
    const uint64_t *list = instr_map_find(lists, list_key(topology, process, of_sources));
    if (!list)
        return false;
    const struct instr_trace_group *group = &trace->groups[*list];
    for (uint32_t i = 1; i < group->size; i++) {
        uint32_t index = find_member(analysis, meeting, group->locations[i]);
        if (index == NONE)
            continue;
        struct attendee neighbor = attendee_of(analysis, meeting, index);
        link_neighbor(analysis, own, &neighbor, of_sources);
    }
    return true;
}

bool match_neighbors(struct analysis *analysis, const struct instr_map *lists,
                     const struct meeting *meeting)
{
    bool is_listed = false;
    for (uint32_t i = 0; i < meeting->size; i++) {
        struct attendee own = attendee_of(analysis, meeting, i);
        is_listed |= link_side(analysis, lists, meeting, &own, true);
        link_side(analysis, lists, meeting, &own, false);
    }
    return is_listed;
}
