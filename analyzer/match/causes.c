/* Decides whom each member of a meeting had to wait for. */
#include "analyzer/match/match.h"

#include "common/workers.h"

#include <stdatomic.h>

struct latest {
    uint32_t member;
    instr_ticks begin;
};

static void keep_latest(struct latest *latest, uint32_t member, instr_ticks begin)
{
    if (latest->member == NONE || begin > latest->begin)
        *latest = (struct latest){member, begin};
}

struct survey {
    struct latest last, last_sender, root;
    instr_ticks first_end, first_leave, last_enter;
    bool all_exchange, all_send, root_sends, root_receives, is_nonblocking;
};

static struct survey survey_meeting(const struct analysis *analysis, const struct meeting *meeting)
{
    struct survey survey = {.last.member = NONE,
                            .last_sender.member = NONE,
                            .root.member = NONE,
                            .first_end = UINT64_MAX,
                            .first_leave = UINT64_MAX,
                            .all_exchange = true,
                            .all_send = true};
    for (uint32_t i = 0; i < meeting->size; i++) {
        struct attendee attendee = attendee_of(analysis, meeting, i);
        const struct arrival *arrival = attendee.arrival;
        keep_latest(&survey.last, i, attendee.begin);
        if (arrival->sends)
            keep_latest(&survey.last_sender, i, attendee.begin);
        if (arrival->is_root) {
            survey.root = (struct latest){i, attendee.begin};
            survey.root_sends = arrival->sends;
            survey.root_receives = arrival->receives;
        }
        survey.first_end = ticks_min(survey.first_end, attendee.end);
        survey.first_leave = ticks_min(survey.first_leave, attendee.leave);
        survey.last_enter = ticks_max(survey.last_enter, attendee.enter);
        survey.all_send &= arrival->sends || arrival->is_root;
        survey.all_exchange &= arrival->sends && arrival->receives;
        survey.is_nonblocking |= arrival->is_nonblocking;
    }
    return survey;
}

static uint32_t cause_in_nxn(const struct survey *survey, const struct attendee *attendee,
                             uint32_t index)
{
    if (!attendee->arrival->sends && !attendee->arrival->receives)
        return NONE;
    if (survey->first_end > survey->last.begin || survey->all_exchange)
        return survey->last.member;
    bool takes_part = index == survey->last_sender.member ||
                      (attendee->arrival->receives && attendee->begin < survey->last_sender.begin);
    return takes_part ? survey->last_sender.member : NONE;
}

static uint32_t cause_of(const struct meeting *meeting, const struct survey *survey,
                         const struct attendee *attendee, uint32_t index)
{
    switch (meeting->kind) {
    case MEETING_NXN:
        return cause_in_nxn(survey, attendee, index);
    case MEETING_BROADCAST:
        return survey->root_sends && attendee->arrival->receives ? survey->root.member : NONE;
    case MEETING_REDUCE:
        return attendee->arrival->is_root && survey->root_receives ? survey->last_sender.member
                                                                   : NONE;
    case MEETING_FORK:
        return survey->root.member;
    case MEETING_SCAN:
        return NONE;
    default:
        return meeting->binds_all || kind_flags[meeting->kind] & AWAITS_LAST ? survey->last.member
                                                                             : NONE;
    }
}

static bool binds_all(const struct meeting *meeting, const struct survey *survey)
{
    bool was_in_step = survey->first_leave >= survey->last_enter;
    switch (meeting->kind) {
    case MEETING_BARRIER:
        return true;
    case MEETING_NXN:
        return survey->all_exchange || was_in_step;
    case MEETING_REDUCE:
        return survey->all_send;
    case MEETING_BROADCAST:
    case MEETING_SCAN:
    case MEETING_FORK:
        return false;
    default:
        return was_in_step && !(kind_flags[meeting->kind] & IN_PAIRS);
    }
}

/* Members are in order of process. */
uint32_t find_member(const struct analysis *analysis, const struct meeting *meeting,
                     uint32_t master)
{
    if (master == NONE)
        return NONE;
    uint32_t process = analysis->trace->locations[master].process;
    uint32_t low = 0, high = meeting->size;
    while (low < high) {
        uint32_t middle = low + (high - low) / 2;
        uint32_t location = member_of(analysis, meeting, middle)->start.location;
        uint32_t found = analysis->trace->locations[location].process;
        if (found == process)
            return middle;
        if (found < process)
            low = middle + 1;
        else
            high = middle;
    }
    return NONE;
}

static void assign_scan_causes(const struct analysis *analysis, const struct meeting *meeting)
{
    const struct instr_trace *trace = analysis->trace;
    const struct instr_trace_group *group = &trace->groups[trace->comms[meeting->series].group];
    struct latest latest = {NONE, 0};
    for (uint32_t rank = 0; rank < group->size; rank++) {
        uint32_t index = find_member(analysis, meeting, group->locations[rank]);
        if (index == NONE)
            continue;
        struct attendee attendee = attendee_of(analysis, meeting, index);
        if (attendee.arrival->sends)
            keep_latest(&latest, index, attendee.begin);
        if (attendee.arrival->sends || attendee.arrival->receives)
            attendee.arrival->cause = latest.member;
    }
}

static uint64_t count_violations(const struct analysis *analysis, const struct meeting *meeting)
{
    uint64_t violations = 0;
    for (uint32_t i = 0; i < meeting->size; i++) {
        struct attendee attendee = attendee_of(analysis, meeting, i);
        if (attendee.arrival->cause == NONE)
            continue;
        const struct member *cause = member_of(analysis, meeting, attendee.arrival->cause);
        violations += call_at(analysis, cause->start)->enter > attendee.leave;
    }
    return violations;
}

struct evaluation {
    struct analysis *analysis;
    _Atomic uint64_t violations;
};

static void evaluate(void *context, size_t index)
{
    struct evaluation *evaluation = context;
    const struct analysis *analysis = evaluation->analysis;
    struct meeting *meeting = &analysis->meetings.items[index];
    if (meeting->kind == MEETING_NONE)
        return;
    struct survey survey = survey_meeting(analysis, meeting);
    meeting->last_enter = survey.last_enter;
    meeting->binds_all = binds_all(meeting, &survey);
    meeting->is_point =
        !survey.is_nonblocking && meeting->kind != MEETING_REDUCE &&
        (meeting->binds_all || !(kind_flags[meeting->kind] & (IS_COLLECTIVE | BY_TIMES)));

    instr_ticks first_end = UINT64_MAX;
    for (uint32_t i = 0; i < meeting->size; i++) {
        struct attendee attendee = attendee_of(analysis, meeting, i);
        attendee.arrival->cause = cause_of(meeting, &survey, &attendee, i);
        if (attendee.arrival->cause != NONE)
            first_end = ticks_min(first_end, attendee.end);
    }
    bool only_senders = meeting->kind == MEETING_NXN && survey.first_end <= survey.last.begin;
    meeting->settled =
        ticks_max(first_end, (only_senders ? survey.last_sender : survey.last).begin);
    if (is_team_meeting(meeting->kind))
        meeting->settled = meeting->kind == MEETING_FORK ? 0 : UINT64_MAX;

    if (meeting->kind == MEETING_SCAN)
        assign_scan_causes(analysis, meeting);
    if (kind_flags[meeting->kind] & IS_STRICT && survey.first_leave < survey.last_enter)
        evaluation->violations += count_violations(analysis, meeting);
}

uint64_t evaluate_meetings(struct analysis *analysis)
{
    struct evaluation evaluation = {analysis, 0};
    workers_run(analysis->jobs, analysis->meetings.count, evaluate, &evaluation);
    return evaluation.violations;
}
