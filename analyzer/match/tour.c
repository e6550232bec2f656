#include "analyzer/match/tour.h"

void tour_prepare(struct tour *tour)
{
    const struct analysis *analysis = tour->analysis;
    tour->far_shifts = bulk_alloc(analysis->far.count, sizeof(double));
    tour->meeting_shifts = bulk_alloc(analysis->meetings.count, sizeof(double));
    for (size_t i = 0; i < analysis->meetings.count; i++)
        tour->meeting_shifts[i] = NAN;
}

void tour_free(struct tour *tour)
{
    free(tour->far_shifts);
    free(tour->meeting_shifts);
}

double tour_held_shift(const struct tour *tour, const struct meeting *meeting)
{
    double latest = -INFINITY;
    for (uint32_t i = 0; i < meeting->held; i++) {
        struct point start = member_of(tour->analysis, meeting, i)->start;
        double shift =
            (double)(int64_t)(call_at(tour->analysis, start)->enter - meeting->last_enter) +
            tour->shift_of(tour->context, start);
        latest = shift > latest ? shift : latest;
    }
    return latest;
}

void notice_post(struct mail *mail, const struct analysis *analysis, const struct notice *notice,
                 double value)
{
    if (notice->holder != NONE) {
        mail_post(mail, (int)notice->holder, (struct report){{NONE, notice->number}, value});
        return;
    }
    const struct meeting *meeting = &analysis->meetings.items[notice->number];
    each_meeting_holder (holder, analysis, meeting)
        mail_post(mail, holder, (struct report){meeting->name, value});
}

static void exchange_shifts(const struct tour *tour, struct mail *mail, size_t first, size_t end)
{
    const struct analysis *analysis = tour->analysis;
    double *of_meetings = tour->meeting_shifts;
    for (size_t i = first; i < end; i++) {
        const struct notice *notice = &analysis->order.notices.items[i];
        double shift = notice->holder == NONE
                           ? tour_held_shift(tour, &analysis->meetings.items[notice->number])
                           : tour->shift_of(tour->context, notice->at);
        notice_post(mail, analysis, notice, shift);
    }
    mail_deliver(mail, false);
    mail_each (const struct report, report, mail) {
        uint32_t meeting =
            report->name.sequence == NONE ? NONE : meeting_named(analysis, report->name);
        if (report->name.sequence == NONE)
            tour->far_shifts[report->name.ordinal] = report->value;
        else if (meeting != NONE)
            of_meetings[meeting] = fmax(of_meetings[meeting], report->value);
    }
}

void tour_take(const struct tour *tour)
{
    const struct order *order = &tour->analysis->order;
    struct mail mail = mail_new(tour->analysis->share.exchange);
    size_t stretches = 0, notices = 0;
    instr_vec_each (round, &order->rounds) {
        for (uint32_t i = 0; i < round->stretches; i++)
            tour->play(tour->context, order->stretches.items[stretches++]);
        exchange_shifts(tour, &mail, notices, notices + round->notices);
        notices += round->notices;
    }
    mail_free(&mail);
}
