/* What matching asks of other processes about their calls, and tells them. */
#include "analyzer/match/match.h"

#include "common/mail.h"

struct timing {
    const struct analysis *analysis;
    struct moment *times;
};

struct question {
    struct point at;
    uint64_t number;
};

struct answer {
    struct moment times;
    uint64_t number;
};

static void tell_times(struct inquiry *inquiry)
{
    const struct timing *timing = inquiry->context;
    mail_each (const struct question, question, &inquiry->questions)
        mail_post(
            &inquiry->answers, mail_sender(&inquiry->questions, question),
            (struct answer){moment_at(timing->analysis, NULL, question->at), question->number});
}

static void learn_times(struct inquiry *inquiry)
{
    const struct timing *timing = inquiry->context;
    mail_each (const struct answer, answer, &inquiry->answers)
        timing->times[answer->number] = answer->times;
}

struct moment *far_times(const struct analysis *analysis)
{
    struct timing timing = {analysis, bulk_alloc(analysis->far.count, sizeof *timing.times)};
    struct inquiry inquiry =
        inquiry_new(analysis->share.exchange, tell_times, learn_times, &timing);
    for (size_t i = 0; i < analysis->far.count; i++) {
        struct point at = analysis->far.items[i];
        mail_post(&inquiry.questions, holder_of(analysis, at.location), (struct question){at, i});
        inquiry_go_on(&inquiry);
    }
    inquiry_finish(&inquiry);
    return timing.times;
}

static int compare_handoffs(const void *left, const void *right)
{
    const struct handoff *a = left, *b = right;
    return point_key(a->to) != point_key(b->to) ? INSTR_COMPARE(point_key(a->to), point_key(b->to))
           : a->kind != b->kind                 ? INSTR_COMPARE(a->kind, b->kind)
                                : INSTR_COMPARE(point_key(a->from), point_key(b->from));
}

/* They are sorted, since the order in which they were found depends on who holds what. */
void deliver_handoffs(struct analysis *analysis)
{
    struct mail mail = mail_new(analysis->share.exchange);
    instr_vec_each (handoff, &analysis->found)
        mail_post(&mail, holder_of(analysis, handoff->to.location), *handoff);
    instr_vec_free(&analysis->found);
    mail_deliver(&mail, false);
    mail_sort(&mail, sizeof(struct handoff), compare_handoffs);
    mail_each (const struct handoff, handoff, &mail) {
        struct point from = near_point(analysis, handoff->from);
        instr_vec_push(&process_of(analysis, handoff->to.location)->handoffs,
                       {handoff->to, from, handoff->kind});
    }
    mail_free(&mail);
}
