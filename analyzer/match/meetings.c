/* Collectives, forks and barriers: the kth arrival of each process in a series is one meeting. */
#include "analyzer/match/match.h"

struct series_state {
    INSTR_VEC(uint32_t) meetings;
    uint32_t process, seen; /* how many arrivals of this process have been numbered */
};

struct numbering {
    INSTR_VEC(struct series_state) states; /* by series, and then those of the sequences */
    struct instr_map sequences;
};

static struct series_state *state_of(struct numbering *numbering, const struct arrival *arrival)
{
    if (!(kind_flags[arrival->op.kind] & BY_TIMES))
        return &numbering->states.items[arrival->series];
    uint32_t sequence = arrival->meeting << KIND_BITS | arrival->op.kind;
    uint64_t *index =
        instr_map_slot(&numbering->sequences, (uint64_t)arrival->series << 32 | sequence);
    if (*index == 0) {
        *index = numbering->states.count;
        instr_vec_push(&numbering->states, (struct series_state){0});
    }
    return &numbering->states.items[*index];
}

static uint32_t next_meeting(struct analysis *analysis, struct series_state *series,
                             uint32_t process)
{
    if (series->process != process) {
        series->process = process;
        series->seen = 0;
    }
    if (series->seen == series->meetings.count) {
        instr_vec_push(&series->meetings, (uint32_t)analysis->meetings.count);
        instr_vec_add(&analysis->meetings);
    }
    return series->meetings.items[series->seen++];
}

static void number_arrivals(struct analysis *analysis, struct numbering *numbering, uint32_t index)
{
    struct process *process = &analysis->processes[index];
    uint32_t first_team_meeting = analysis->meetings.count;
    instr_vec_resize(&analysis->meetings, first_team_meeting + process->facts.team_meetings);
    instr_vec_each (arrival, &process->arrivals) {
        if (arrival->op.state == OPERATION_VOID)
            continue;
        if (is_team_meeting(arrival->op.kind))
            arrival->meeting += first_team_meeting;
        else
            arrival->meeting = next_meeting(analysis, state_of(numbering, arrival), index);
        struct meeting *meeting = &analysis->meetings.items[arrival->meeting];
        if (meeting->size++ == 0) {
            meeting->kind = arrival->op.kind;
            meeting->series = arrival->series;
        } else if (meeting->kind != arrival->op.kind) {
            meeting->kind = MEETING_NONE;
        }
    }
}

static void enlist(struct analysis *analysis, uint32_t index)
{
    struct process *process = &analysis->processes[index];
    uint32_t first = analysis->trace->processes[index].first_location;
    instr_vec_each (arrival, &process->arrivals) {
        if (arrival->op.state == OPERATION_VOID)
            continue;
        struct meeting *meeting = &analysis->meetings.items[arrival->meeting];
        struct member member = {operation_start(arrival->op, first),
                                arrival - process->arrivals.items};
        analysis->members.items[meeting->first_member + meeting->size++] = member;
        if (meeting->kind != MEETING_NONE) {
            arrival->op.state = OPERATION_MATCHED;
        } else if (meeting->size == 1 && !(kind_flags[arrival->op.kind] & BY_TIMES)) {
            const struct location *location = &analysis->locations[member.start.location];
            uint32_t path = location->calls.items[member.start.call].path;
            process_fault(process, FAULT_INCOMPLETE_MEETING, member.start.location,
                          location->paths.items[path].region, 0);
        }
    }
}

void match_meetings(struct analysis *analysis)
{
    const struct instr_trace *trace = analysis->trace;
    struct numbering numbering = {0};
    instr_vec_resize(&numbering.states, (size_t)world_series(trace) + 1);
    for (uint32_t i = 0; i < trace->process_count; i++)
        number_arrivals(analysis, &numbering, i);
    instr_vec_each (series, &numbering.states)
        instr_vec_free(&series->meetings);
    instr_vec_free(&numbering.states);
    instr_map_free(&numbering.sequences);

    size_t members = 0;
    instr_vec_each (meeting, &analysis->meetings) {
        if (!is_team_meeting(meeting->kind) && meeting->size < series_size(trace, meeting->series))
            meeting->kind = MEETING_NONE;
        meeting->first_member = members;
        members += meeting->size;
        meeting->size = 0;
    }
    if (members > UINT32_MAX)
        instr_out_of_memory();
    instr_vec_resize(&analysis->members, members);
    for (uint32_t i = 0; i < trace->process_count; i++)
        enlist(analysis, i);
}
