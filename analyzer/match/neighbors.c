/* Neighbourhood collectives: each member depends on its neighbours alone. */
#include "analyzer/match/attendees.h"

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
    struct blocked call = attendee_completion(own);
    if (is_source ? own->receives && neighbor->enter <= own->leave
                  : awaited_latecomer(analysis, call,
                                      (struct moment){neighbor->enter, neighbor->start_leave}))
        add_handoff(analysis, own->done, neighbor->start, LINK_NEIGHBOR);
    if (own->is_nonblocking && awaited_latecomer(analysis, call, neighbor->polled))
        add_handoff(analysis, own->done,
                    (struct point){neighbor->done.location, neighbor->first_poll}, LINK_LATECOMER);
}

static bool link_side(struct analysis *analysis, const struct instr_map *lists,
                      const struct gathering *gathering, const struct attendee *own,
                      bool of_sources)
{
    const struct instr_trace *trace = analysis->trace;
    const struct meeting *meeting = gathering->meeting;
    uint32_t process = trace->locations[own->start.location].process;
    const struct instr_trace_comm *comm = &trace->comms[meeting->series];
    uint32_t topology =
        strcmp(comm->name, INSTR_NEIGHBORHOOD_COMM) ? meeting->series : comm->parent;
    const uint64_t *list = instr_map_find(lists, list_key(topology, process, of_sources));
    if (!list)
        return false;
    const struct instr_trace_group *group = &trace->groups[*list];
    for (uint32_t i = 1; i < group->size; i++) {
        uint32_t index = find_member(trace, gathering, group->locations[i]);
        if (index != NONE)
            link_neighbor(analysis, own, &gathering->members[index], of_sources);
    }
    return true;
}

bool match_neighbors(struct analysis *analysis, const struct instr_map *lists,
                     const struct gathering *gathering)
{
    bool is_listed = false;
    for (uint32_t i = 0; i < gathering->size; i++) {
        is_listed |= link_side(analysis, lists, gathering, &gathering->members[i], true);
        link_side(analysis, lists, gathering, &gathering->members[i], false);
    }
    return is_listed;
}
