/* Collectives, forks and barriers: the kth arrival of each process in a sequence is one meeting.
 * Each series is a sequence, and has further ones for the kinds that match BY_TIMES. */
#include "analyzer/match/match.h"

struct numbering {
    struct analysis *analysis;
    struct instr_map sequences; /* by further_key() */
    struct counter {
        uint32_t process, seen; /* how many arrivals of this process have been numbered */
    } *counters;                /* by sequence */
};

static bool is_numbered(const struct arrival *arrival)
{
    return arrival->op.state != OPERATION_VOID && !is_team_meeting(arrival->op.kind);
}

static uint64_t further_key(const struct arrival *arrival)
{
    return (uint64_t)arrival->series << 32 | (arrival->meeting << KIND_BITS | arrival->op.kind);
}

static uint32_t sequence_of(const struct numbering *numbering, const struct arrival *arrival)
{
    const uint64_t *further = kind_flags[arrival->op.kind] & BY_TIMES
                                  ? instr_map_find(&numbering->sequences, further_key(arrival))
                                  : NULL;
    return further ? (uint32_t)*further : arrival->series;
}

/* All processes give the sequences the same numbers. */
static void list_sequences(struct numbering *numbering)
{
    struct analysis *analysis = numbering->analysis;
    INSTR_VEC(uint64_t) keys = {0};
    struct instr_map seen = {0};
    each_held_process (i, analysis)
        instr_vec_each (arrival, &analysis->processes[i].arrivals)
            if (kind_flags[arrival->op.kind] & BY_TIMES && is_numbered(arrival) &&
                (*instr_map_slot(&seen, further_key(arrival)))++ == 0)
                instr_vec_push(&keys, further_key(arrival));
    exchange_join(analysis->share.exchange, &keys);
    size_t count = (size_t)world_series(analysis->trace) + 1;
    instr_vec_each (key, &keys) {
        uint64_t *number = instr_map_slot(&numbering->sequences, *key);
        *number = *number ? *number : count++;
    }
    instr_vec_resize(&analysis->sequences, count);
    numbering->counters = instr_alloc(count, sizeof *numbering->counters);
    instr_map_free(&seen);
    instr_vec_free(&keys);
}

static uint32_t next_meeting(struct numbering *numbering, uint32_t number, uint32_t process)
{
    struct analysis *analysis = numbering->analysis;
    struct sequence *sequence = &analysis->sequences.items[number];
    struct counter *counter = &numbering->counters[number];
    if (counter->process != process)
        *counter = (struct counter){process, 0};
    if (counter->seen == sequence->meetings.count) {
        instr_vec_push(&sequence->meetings, (uint32_t)analysis->meetings.count);
        instr_vec_push(&analysis->meetings, {.name = {number, counter->seen}});
    }
    return sequence->meetings.items[counter->seen++];
}

static void number_arrivals(struct numbering *numbering, uint32_t index)
{
    struct analysis *analysis = numbering->analysis;
    struct process *process = &analysis->processes[index];
    uint32_t first_team_meeting = analysis->meetings.count;
    instr_vec_resize(&analysis->meetings, first_team_meeting + process->facts.team_meetings);
    instr_vec_each (arrival, &process->arrivals) {
        if (arrival->op.state == OPERATION_VOID)
            continue;
        if (is_team_meeting(arrival->op.kind))
            arrival->meeting += first_team_meeting;
        else
            arrival->meeting = next_meeting(numbering, sequence_of(numbering, arrival), index);
        struct meeting *meeting = &analysis->meetings.items[arrival->meeting];
        if (meeting->held++ == 0) {
            meeting->series = arrival->series;
            meeting->holds_first = true;
        }
    }
}

static void find_holders(struct analysis *analysis)
{
    const struct exchange *exchange = analysis->share.exchange;
    size_t count = analysis->sequences.count;
    uint64_t *from_end = instr_alloc(2 * count, sizeof *from_end), *last = from_end + count;
    for (size_t i = 0; i < count; i++) {
        if (analysis->sequences.items[i].meetings.count > 0) {
            from_end[i] = (uint64_t)(exchange->size - exchange->rank);
            last[i] = (uint64_t)exchange->rank;
        }
    }
    exchange_max(exchange, from_end, 2 * count);
    for (size_t i = 0; i < count; i++) {
        struct sequence *sequence = &analysis->sequences.items[i];
        sequence->first_holder = exchange->size - (int)from_end[i];
        sequence->last_holder = (int)last[i];
        instr_vec_each (index, &sequence->meetings)
            analysis->meetings.items[*index].is_spread =
                sequence->first_holder < sequence->last_holder;
    }
    free(from_end);
}

static void enlist(struct analysis *analysis)
{
    size_t members = 0;
    instr_vec_each (meeting, &analysis->meetings) {
        meeting->first_member = members;
        members += meeting->held;
        meeting->held = 0;
    }
    if (members > UINT32_MAX)
        instr_out_of_memory();
    bulk_expect(&analysis->members, members);
    instr_vec_resize(&analysis->members, members);
    each_held_process (index, analysis) {
        const struct process *process = &analysis->processes[index];
        uint32_t first = analysis->trace->processes[index].first_location;
        instr_vec_each (arrival, &process->arrivals) {
            if (arrival->op.state == OPERATION_VOID)
                continue;
            struct meeting *meeting = &analysis->meetings.items[arrival->meeting];
            analysis->members.items[meeting->first_member + meeting->held++] = (struct member){
                operation_start(arrival->op, first), arrival - process->arrivals.items};
        }
    }
}

/* A meeting that did not come about is its first member's fault. */
static void conclude(void *context, size_t index)
{
    const struct analysis *analysis = context;
    struct process *process = &analysis->processes[index];
    instr_vec_each (arrival, &process->arrivals) {
        if (arrival->op.state == OPERATION_VOID)
            continue;
        const struct meeting *meeting = &analysis->meetings.items[arrival->meeting];
        if (meeting->kind != MEETING_NONE) {
            arrival->op.state = OPERATION_MATCHED;
            continue;
        }
        const struct member *first = member_of(analysis, meeting, 0);
        if (!meeting->holds_first || kind_flags[arrival->op.kind] & BY_TIMES ||
            arrival_of(analysis, first->start.location, first->arrival) != arrival)
            continue;
        const struct path *paths = analysis->paths[first->start.location]->items;
        process_fault(process, FAULT_INCOMPLETE_MEETING, first->start.location,
                      paths[call_at(analysis, first->start)->path].region, 0);
    }
}

uint64_t match_meetings(struct analysis *analysis)
{
    struct numbering numbering = {.analysis = analysis};
    list_sequences(&numbering);
    each_held_process (i, analysis)
        number_arrivals(&numbering, i);
    free(numbering.counters);
    instr_map_free(&numbering.sequences);
    if (is_shared(analysis))
        find_holders(analysis);
    enlist(analysis);
    uint64_t violations = evaluate_meetings(analysis);
    analysis_run_processes(analysis, conclude, analysis);
    return violations;
}
