/* The members of a spread meeting are sent to its HOST, which is each of its holders in turn. */
#include "analyzer/match/attendees.h"

#include "common/mail.h"
#include "common/workers.h"

enum {
    PIECES_FOR_A_THREAD = 16,
    MEMBERS_IN_A_ROUND = 1 << 15,
    MOST_ROUNDS = 32, /* each of which goes through all meetings */
};

typedef INSTR_VEC(struct attendee) attendees;

struct run {
    struct analysis *analysis;
    const struct inspection *inspection;
    size_t pieces;
};

static void add_waiting(const struct analysis *analysis, struct attendee *attendee)
{
    struct point polled = waiting_since(analysis, attendee->done);
    attendee->start_leave = call_at(analysis, attendee->start)->leave;
    attendee->start_since = blocked_at(analysis, attendee->start).since;
    attendee->first_poll = polled.call;
    attendee->polled = moment_at(analysis, NULL, polled);
}

static void list_members(const struct run *run, const struct meeting *meeting,
                         struct attendee *list)
{
    const struct analysis *analysis = run->analysis;
    for (uint32_t i = 0; i < meeting->held; i++) {
        const struct member *member = member_of(analysis, meeting, i);
        const struct arrival *arrival =
            arrival_of(analysis, member->start.location, member->arrival);
        struct point at =
            operation_done(arrival->op, member->start.location - arrival->op.start_thread);
        const struct call *start = call_at(analysis, member->start), *done = call_at(analysis, at);
        list[i] = (struct attendee){member->start,
                                    at,
                                    start->enter,
                                    done->leave,
                                    ticks_min(start->enter + arrival->begin_lag, start->leave),
                                    arrival_end(arrival, done),
                                    NONE,
                                    arrival->op.kind,
                                    arrival->sends,
                                    arrival->receives,
                                    arrival->is_root,
                                    .is_nonblocking = arrival->is_nonblocking};
        if (run->inspection->with_waiting) {
            add_waiting(analysis, &list[i]);
            list[i].awaited = true_point(analysis, arrival->cause).location;
        }
    }
}

/* What an inspection has found for one member. */
struct verdict {
    struct point cause;
    uint32_t lag, unused;
};

static struct verdict verdict_on(const struct gathering *gathering, uint32_t index)
{
    if (gathering->members[index].cause == NONE)
        return (struct verdict){{NONE, 0}, 0, 0};
    const struct attendee *cause = &gathering->members[gathering->members[index].cause];
    return (struct verdict){cause->start, (uint32_t)(cause->begin - cause->enter), 0};
}

static void keep_verdict(const struct analysis *analysis, const struct member *member,
                         struct verdict verdict)
{
    struct arrival *arrival = arrival_of(analysis, member->start.location, member->arrival);
    arrival->cause = verdict.cause;
    arrival->cause_lag = verdict.lag;
}

static bool is_wanted(const struct run *run, const struct meeting *meeting)
{
    return meeting->held > 0 &&
           (!run->inspection->wants || run->inspection->wants(run->analysis, meeting));
}

static void inspect_piece(void *context, size_t piece)
{
    const struct run *run = context;
    const struct analysis *analysis = run->analysis;
    attendees list = {0};
    size_t count = analysis->meetings.count;
    for (size_t i = count * piece / run->pieces; i < count * (piece + 1) / run->pieces; i++) {
        struct meeting *meeting = &analysis->meetings.items[i];
        if (meeting->is_spread || !is_wanted(run, meeting))
            continue;
        instr_vec_reserve(&list, meeting->held);
        list_members(run, meeting, list.items);
        struct gathering gathering = {meeting, list.items, meeting->held};
        run->inspection->inspect(run->inspection->context, &gathering);
        for (uint32_t k = 0; !run->inspection->with_waiting && k < meeting->held; k++)
            keep_verdict(analysis, member_of(analysis, meeting, k), verdict_on(&gathering, k));
    }
    instr_vec_free(&list);
}

/* One holder's part of a meeting. Its members follow on the way out, and their verdicts on the way
 * back. */
struct party {
    struct meeting meeting;
    uint32_t index; /* of the meeting, at that holder */
    int holder;
};

static int host_of(const struct analysis *analysis, struct meeting_name name)
{
    const struct sequence *sequence = &analysis->sequences.items[name.sequence];
    uint32_t holders = (uint32_t)(sequence->last_holder - sequence->first_holder + 1);
    return sequence->first_holder + (int)((name.sequence + name.ordinal) % holders);
}

static int compare_parties(const void *left, const void *right)
{
    const struct party *a = *(const struct party *const *)left,
                       *b = *(const struct party *const *)right;
    struct meeting_name x = a->meeting.name, y = b->meeting.name;
    return x.sequence != y.sequence ? INSTR_COMPARE(x.sequence, y.sequence)
           : x.ordinal != y.ordinal ? INSTR_COMPARE(x.ordinal, y.ordinal)
                                    : INSTR_COMPARE(a->holder, b->holder);
}

static void host_meeting(const struct run *run, const struct party *const *parties, size_t count,
                         attendees *list, struct mail *answers)
{
    list->count = 0;
    for (size_t i = 0; i < count; i++)
        for (uint32_t k = 0; k < parties[i]->meeting.held; k++)
            instr_vec_push(list, ((const struct attendee *)(parties[i] + 1))[k]);
    struct meeting meeting = parties[0]->meeting;
    struct gathering gathering = {&meeting, list->items, (uint32_t)list->count};
    run->inspection->inspect(run->inspection->context, &gathering);
    for (uint32_t i = 0, member = 0; !run->inspection->with_waiting && i < count; i++) {
        struct party answer = {meeting, parties[i]->index, 0};
        answer.meeting.first_member = parties[i]->meeting.first_member;
        answer.meeting.held = parties[i]->meeting.held;
        answer.meeting.holds_first = i == 0;
        mail_post(answers, parties[i]->holder, answer);
        for (uint32_t k = 0; k < answer.meeting.held; k++, member++)
            mail_post(answers, parties[i]->holder, verdict_on(&gathering, member));
    }
}

static void host_meetings(const struct run *run, const struct mail *mail, struct mail *answers)
{
    INSTR_VEC(const struct party *) parties = {0};
    for (size_t at = 0; at < mail->in.count;) {
        const struct party *party = (const struct party *)(mail->in.items + at);
        instr_vec_push(&parties, party);
        at += sizeof *party + party->meeting.held * sizeof(struct attendee);
    }
    instr_vec_sort(&parties, compare_parties);
    attendees list = {0};
    for (size_t first = 0, end = 0; first < parties.count; first = end) {
        while (end < parties.count &&
               memcmp(&parties.items[end]->meeting.name, &parties.items[first]->meeting.name,
                      sizeof(struct meeting_name)) == 0)
            end++;
        host_meeting(run, parties.items + first, end - first, &list, answers);
    }
    instr_vec_free(&list);
    instr_vec_free(&parties);
}

/* Most members have the same cause, which then needs only one near point. */
static void keep_answers(struct analysis *analysis, const struct mail *answers)
{
    struct point cause = {NONE, 0}, near = cause;
    for (size_t at = 0; at < answers->in.count;) {
        const struct party *party = (const struct party *)(answers->in.items + at);
        const struct verdict *verdicts = (const struct verdict *)(party + 1);
        analysis->meetings.items[party->index] = party->meeting;
        for (uint32_t i = 0; i < party->meeting.held; i++) {
            if (point_key(verdicts[i].cause) != point_key(cause))
                near = near_point(analysis, cause = verdicts[i].cause);
            keep_verdict(analysis, member_of(analysis, &party->meeting, i),
                         (struct verdict){near, verdicts[i].lag, 0});
        }
        at += sizeof *party + party->meeting.held * sizeof *verdicts;
    }
}

static uint64_t count_rounds(const struct run *run)
{
    uint64_t members = 0;
    instr_vec_each (meeting, &run->analysis->meetings)
        members += meeting->is_spread && is_wanted(run, meeting) ? meeting->held : 0;
    exchange_max(run->analysis->share.exchange, &members, 1);
    return ticks_min(MOST_ROUNDS, (members + MEMBERS_IN_A_ROUND - 1) / MEMBERS_IN_A_ROUND);
}

static void inspect_spread(const struct run *run)
{
    struct analysis *analysis = run->analysis;
    struct mail mail = mail_new(analysis->share.exchange), answers = mail_new(mail.exchange);
    uint64_t rounds = count_rounds(run), holders = (uint64_t)exchange_size(mail.exchange);
    for (uint64_t round = 0; round < rounds; round++) {
        instr_vec_each (meeting, &analysis->meetings) {
            if (!meeting->is_spread || meeting->name.ordinal / holders % rounds != round ||
                !is_wanted(run, meeting))
                continue;
            int host = host_of(analysis, meeting->name);
            mail_post(&mail, host,
                      (struct party){*meeting, meeting - analysis->meetings.items,
                                     exchange_rank(mail.exchange)});
            list_members(run, meeting,
                         mail_room(&mail, host, meeting->held * sizeof(struct attendee)));
        }
        mail_deliver(&mail, false);
        host_meetings(run, &mail, &answers);
        mail_deliver(&answers, false);
        keep_answers(analysis, &answers);
    }
    mail_free(&answers);
    mail_free(&mail);
}

void inspect_meetings(struct analysis *analysis, const struct inspection *inspection)
{
    unsigned jobs = inspection->with_waiting ? 1 : analysis->jobs;
    struct run run = {analysis, inspection, (size_t)jobs * PIECES_FOR_A_THREAD};
    workers_run(jobs, run.pieces, inspect_piece, &run);
    if (is_shared(analysis))
        inspect_spread(&run);
}

uint32_t find_member(const struct instr_trace *trace, const struct gathering *gathering,
                     uint32_t master)
{
    if (master == NONE)
        return NONE;
    uint32_t process = trace->locations[master].process;
    uint32_t low = 0, high = gathering->size;
    while (low < high) {
        uint32_t middle = low + (high - low) / 2;
        uint32_t found = trace->locations[gathering->members[middle].start.location].process;
        if (found == process)
            return middle;
        if (found < process)
            low = middle + 1;
        else
            high = middle;
    }
    return NONE;
}
