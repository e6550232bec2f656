/* Polls for one partition of a message. The two ends may cut it differently and neither knows how
 * the other did, so only the times show which MPI_Pready a poll waited for: the last before it
 * succeeded. */
#include "analyzer/match/match.h"

#include "common/mail.h"

struct readiness {
    uint32_t sender, receiver, series, tag;
    instr_ticks time;
    struct point at;
};

typedef INSTR_VEC(struct readiness) readiness_list;

static int compare_envelopes(const struct readiness *a, const struct readiness *b)
{
    uint64_t ends[] = {(uint64_t)a->sender << 32 | a->receiver,
                       (uint64_t)b->sender << 32 | b->receiver};
    return ends[0] != ends[1]       ? INSTR_COMPARE(ends[0], ends[1])
           : a->series != b->series ? INSTR_COMPARE(a->series, b->series)
                                    : INSTR_COMPARE(a->tag, b->tag);
}

static int compare_readiness(const void *left, const void *right)
{
    const struct readiness *a = left, *b = right;
    int order = compare_envelopes(a, b);
    return order                ? order
           : a->time != b->time ? INSTR_COMPARE(a->time, b->time)
                                : INSTR_COMPARE(point_key(a->at), point_key(b->at));
}

/* The last with the envelope of `wanted` that is not after it, or NULL. */
static const struct readiness *find_latest(const readiness_list *list,
                                           const struct readiness *wanted)
{
    size_t low = 0, high = list->count;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (compare_readiness(&list->items[middle], wanted) <= 0)
            low = middle + 1;
        else
            high = middle;
    }
    return low > 0 && compare_envelopes(&list->items[low - 1], wanted) == 0 ? &list->items[low - 1]
                                                                            : NULL;
}

static void link_arrivals(struct analysis *analysis, const readiness_list *list, uint32_t index)
{
    instr_vec_each (poll, &analysis->processes[index].receives) {
        if (poll->op.kind != LINK_POLL)
            continue;
        struct point at =
            operation_done(poll->op, analysis->trace->processes[index].first_location);
        struct readiness wanted = {
            poll->peer,   index, poll->series, poll->tag, call_at(analysis, at)->leave,
            {NONE - 1, 0}};
        const struct readiness *ready = find_latest(list, &wanted);
        for (uint32_t call = first_poll(analysis, at); ready && call < at.call; call++)
            if (ready->at.location != at.location)
                add_handoff(analysis, (struct point){at.location, call}, ready->at, LINK_POLL);
    }
}

void match_partitions(struct analysis *analysis)
{
    const struct instr_trace *trace = analysis->trace;
    bool are_polled = false;
    each_held_process (i, analysis)
        are_polled |= analysis->processes[i].facts.polls_partitions;
    if (!exchange_any(analysis->share.exchange, are_polled))
        return;

    struct mail mail = mail_new(analysis->share.exchange);
    each_held_process (i, analysis) {
        instr_vec_each (send, &analysis->processes[i].sends) {
            struct point at = operation_start(send->op, trace->processes[i].first_location);
            if (send->op.kind == LINK_POLL)
                mail_post(&mail, holder_of_process(analysis, send->peer),
                          (struct readiness){i, send->peer, send->series, send->tag,
                                             call_at(analysis, at)->enter, at});
        }
    }
    mail_deliver(&mail, false);
    readiness_list list = {0};
    mail_each (const struct readiness, ready, &mail)
        instr_vec_push(&list, *ready);
    mail_free(&mail);
    instr_vec_sort(&list, compare_readiness);
    each_held_process (i, analysis)
        link_arrivals(analysis, &list, i);
    instr_vec_free(&list);
}
