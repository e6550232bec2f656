/* Decides whom each member of a meeting had to wait for. */
#include "analyzer/match/attendees.h"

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

static struct survey survey_meeting(const struct gathering *gathering)
{
    struct survey survey = {.last.member = NONE,
                            .last_sender.member = NONE,
                            .root.member = NONE,
                            .first_end = UINT64_MAX,
                            .first_leave = UINT64_MAX,
                            .all_exchange = true,
                            .all_send = true};
    for (uint32_t i = 0; i < gathering->size; i++) {
        const struct attendee *member = &gathering->members[i];
        keep_latest(&survey.last, i, member->begin);
        if (member->sends)
            keep_latest(&survey.last_sender, i, member->begin);
        if (member->is_root) {
            survey.root = (struct latest){i, member->begin};
            survey.root_sends = member->sends;
            survey.root_receives = member->receives;
        }
        survey.first_end = ticks_min(survey.first_end, member->end);
        survey.first_leave = ticks_min(survey.first_leave, member->leave);
        survey.last_enter = ticks_max(survey.last_enter, member->enter);
        survey.all_send &= member->sends || member->is_root;
        survey.all_exchange &= member->sends && member->receives;
        survey.is_nonblocking |= member->is_nonblocking;
    }
    return survey;
}

static uint32_t cause_in_nxn(const struct survey *survey, const struct attendee *attendee,
                             uint32_t index)
{
    if (!attendee->sends && !attendee->receives)
        return NONE;
    if (survey->first_end > survey->last.begin || survey->all_exchange)
        return survey->last.member;
    bool takes_part = index == survey->last_sender.member ||
                      (attendee->receives && attendee->begin < survey->last_sender.begin);
    return takes_part ? survey->last_sender.member : NONE;
}

static uint32_t cause_of(const struct meeting *meeting, const struct survey *survey,
                         const struct attendee *attendee, uint32_t index)
{
    switch (meeting->kind) {
    case MEETING_NXN:
        return cause_in_nxn(survey, attendee, index);
    case MEETING_BROADCAST:
        return survey->root_sends && attendee->receives ? survey->root.member : NONE;
    case MEETING_REDUCE:
        return attendee->is_root && survey->root_receives ? survey->last_sender.member : NONE;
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

static void assign_scan_causes(const struct instr_trace *trace, const struct gathering *gathering)
{
    const struct instr_trace_group *group =
        &trace->groups[trace->comms[gathering->meeting->series].group];
    struct latest latest = {NONE, 0};
    for (uint32_t rank = 0; rank < group->size; rank++) {
        uint32_t index = find_member(trace, gathering, group->locations[rank]);
        if (index == NONE)
            continue;
        struct attendee *member = &gathering->members[index];
        if (member->sends)
            keep_latest(&latest, index, member->begin);
        if (member->sends || member->receives)
            member->cause = latest.member;
    }
}

static uint64_t count_violations(const struct gathering *gathering)
{
    const struct attendee *members = gathering->members;
    uint64_t violations = 0;
    for (uint32_t i = 0; i < gathering->size; i++)
        violations +=
            members[i].cause != NONE && members[members[i].cause].enter > members[i].leave;
    return violations;
}

/* MEETING_NONE if members are missing, or made different calls. */
static enum wait_kind agreed_kind(const struct instr_trace *trace,
                                  const struct gathering *gathering)
{
    enum wait_kind kind = gathering->members->kind;
    for (uint32_t i = 1; i < gathering->size; i++)
        if (gathering->members[i].kind != kind)
            return MEETING_NONE;
    bool is_whole =
        is_team_meeting(kind) || gathering->size >= series_size(trace, gathering->meeting->series);
    return is_whole ? kind : MEETING_NONE;
}

struct evaluation {
    const struct instr_trace *trace;
    _Atomic uint64_t violations;
};

static void evaluate(void *context, const struct gathering *gathering)
{
    struct evaluation *evaluation = context;
    struct meeting *meeting = gathering->meeting;
    meeting->size = gathering->size;
    meeting->kind = agreed_kind(evaluation->trace, gathering);
    if (meeting->kind == MEETING_NONE)
        return;
    struct survey survey = survey_meeting(gathering);
    meeting->last_enter = survey.last_enter;
    meeting->binds_all = binds_all(meeting, &survey);
    meeting->is_point =
        !survey.is_nonblocking && meeting->kind != MEETING_REDUCE &&
        (meeting->binds_all || !(kind_flags[meeting->kind] & (IS_COLLECTIVE | BY_TIMES)));

    instr_ticks first_end = UINT64_MAX;
    for (uint32_t i = 0; i < gathering->size; i++) {
        struct attendee *member = &gathering->members[i];
        member->cause = cause_of(meeting, &survey, member, i);
        if (member->cause != NONE)
            first_end = ticks_min(first_end, member->end);
    }
    bool only_senders = meeting->kind == MEETING_NXN && survey.first_end <= survey.last.begin;
    meeting->settled =
        ticks_max(first_end, (only_senders ? survey.last_sender : survey.last).begin);
    if (is_team_meeting(meeting->kind))
        meeting->settled = meeting->kind == MEETING_FORK ? 0 : UINT64_MAX;

    if (meeting->kind == MEETING_SCAN)
        assign_scan_causes(evaluation->trace, gathering);
    if (kind_flags[meeting->kind] & IS_STRICT && survey.first_leave < survey.last_enter)
        evaluation->violations += count_violations(gathering);
}

uint64_t evaluate_meetings(struct analysis *analysis)
{
    struct evaluation evaluation = {analysis->trace, 0};
    inspect_meetings(analysis, &(struct inspection){.inspect = evaluate, .context = &evaluation});
    uint64_t violations = evaluation.violations;
    exchange_sum(analysis->share.exchange, &violations, 1);
    return violations;
}
