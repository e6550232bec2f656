/* In a trace of windows: voids each message and meeting of which some end lies in a gap.
 *
 * Gaps say how many they hold, so every record that is there has its ordinal. What remains then
 * matches in order, as in any trace. The calls that lose a partner are CENSORED: whether they
 * waited is not known. */
#include "analyzer/match/match.h"

#include "common/mail.h"
#include "trace/format/gaps.h"

static void censor(struct analysis *analysis, uint32_t process, struct operation *op)
{
    uint32_t first = analysis->trace->processes[process].first_location;
    op->state = OPERATION_VOID;
    analysis->locations[first + op->start_thread].calls.items[op->start].is_censored = true;
    analysis->locations[first + op->done_thread].calls.items[op->done].is_censored = true;
}

/* One send that the trace has, or some that are folded. They go to the holder of their receiver. */
struct send_run {
    uint64_t count;
    uint32_t from, to, series, tag;
    uint32_t send; /* NONE for folded ones */
};

/* The sends of one process to another, in one series and class of tags. */
struct channel {
    INSTR_VEC(struct send_run *) runs;
    size_t at;
};

struct channels {
    struct instr_map by_key; /* 1 + an index */
    INSTR_VEC(struct channel) all;
    struct mail lost; /* the sends that have no partner, on their way back */
};

static struct channel *channel_of(struct channels *channels, uint32_t from, uint32_t to,
                                  uint32_t series, uint32_t tag)
{
    uint64_t *slot =
        instr_map_slot(&channels->by_key, instr_hash((uint64_t)from << 32 | to) ^
                                              ((uint64_t)series << 32 | instr_tag_class(tag)));
    if (!*slot) {
        instr_vec_push(&channels->all, (struct channel){0});
        *slot = channels->all.count;
    }
    return &channels->all.items[*slot - 1];
}

/* A chained send has the next one's index in place of its peer. */
static void post_sends(struct analysis *analysis, uint32_t index, struct mail *mail)
{
    struct process *process = &analysis->processes[index];
    uint32_t *peers = instr_alloc(process->sends.count + 1, sizeof *peers);
    instr_vec_each (route, &process->routes)
        for (uint32_t i = route->first_send; i != NONE; i = process->sends.items[i].next)
            peers[i] = route->peer;
    struct folded_cursor cursor = {analysis, index, FOLDED_SENDS, 0};
    for (size_t i = 0; i <= process->sends.count; i++) {
        struct transfer *send = i < process->sends.count ? &process->sends.items[i] : NULL;
        for (const struct folded_records *folded;
             (folded = folded_before(&cursor, send ? &send->op : NULL));)
            if (folded->count > 0)
                mail_post(mail, holder_of_process(analysis, folded->peer),
                          (struct send_run){folded->count, index, folded->peer, folded->series,
                                            folded->detail, NONE});
        if (send && send->op.state != OPERATION_VOID)
            mail_post(mail, holder_of_process(analysis, peers[i]),
                      (struct send_run){1, index, peers[i], send->series, send->tag, i});
    }
    free(peers);
}

static void skip_sends(const struct analysis *analysis, struct mail *lost, struct channel *channel,
                       uint64_t count)
{
    while (count > 0 && channel->at < channel->runs.count) {
        struct send_run *run = channel->runs.items[channel->at];
        uint64_t taken = ticks_min(count, run->count);
        if (run->send != NONE)
            mail_post(lost, holder_of_process(analysis, run->from), *run);
        count -= taken;
        channel->at += (run->count -= taken) == 0;
    }
}

/* Tags of one class that are received out of order cannot be told apart. A probe takes nothing. */
static void pair_receive(struct analysis *analysis, uint32_t index, struct channels *channels,
                         struct transfer *receive)
{
    struct channel *channel =
        channel_of(channels, receive->peer, index, receive->series, receive->tag);
    if (channel->at == channel->runs.count)
        return;
    const struct send_run *run = channel->runs.items[channel->at];
    bool is_paired = run->send != NONE && run->tag == receive->tag;
    if (!is_paired)
        censor(analysis, index, &receive->op);
    if (receive->op.kind != LINK_PROBE && is_paired)
        channel->at++;
    else if (receive->op.kind != LINK_PROBE)
        skip_sends(analysis, &channels->lost, channel, 1);
}

static void pair_receives(struct analysis *analysis, uint32_t index, struct channels *channels)
{
    struct process *process = &analysis->processes[index];
    struct folded_cursor cursor = {analysis, index, FOLDED_RECEIVES, 0};
    for (size_t i = 0; i <= process->receives.count; i++) {
        struct transfer *receive = i < process->receives.count ? &process->receives.items[i] : NULL;
        for (const struct folded_records *folded;
             (folded = folded_before(&cursor, receive ? &receive->op : NULL));)
            skip_sends(analysis, &channels->lost,
                       channel_of(channels, folded->peer, index, folded->series, folded->detail),
                       folded->count);
        if (receive && receive->op.state != OPERATION_VOID)
            pair_receive(analysis, index, channels, receive);
    }
}

static void unchain_void_sends(struct process *process)
{
    instr_vec_each (route, &process->routes) {
        for (uint32_t *link = &route->first_send; *link != NONE;) {
            struct transfer *send = &process->sends.items[*link];
            if (send->op.state == OPERATION_VOID)
                *link = send->next;
            else
                link = &send->next;
        }
    }
}

static void sift_messages(struct analysis *analysis)
{
    struct mail sends = mail_new(analysis->share.exchange);
    each_held_process (i, analysis)
        post_sends(analysis, i, &sends);
    mail_deliver(&sends, false);
    struct channels channels = {.lost = mail_new(sends.exchange)};
    mail_each (struct send_run, run, &sends) {
        struct channel *channel = channel_of(&channels, run->from, run->to, run->series, run->tag);
        instr_vec_push(&channel->runs, run);
    }
    each_held_process (i, analysis)
        pair_receives(analysis, i, &channels);
    mail_free(&sends);

    mail_deliver(&channels.lost, false);
    mail_each (const struct send_run, run, &channels.lost)
        censor(analysis, run->from, &analysis->processes[run->from].sends.items[run->send].op);
    each_held_process (i, analysis)
        unchain_void_sends(&analysis->processes[i]);
    mail_free(&channels.lost);
    instr_vec_each (channel, &channels.all)
        instr_vec_free(&channel->runs);
    instr_vec_free(&channels.all);
    instr_map_free(&channels.by_key);
}

struct census {
    struct instr_map members;      /* by meeting: how many have their arrival */
    struct instr_map folded_until; /* by series and sequence: the ordinal after the last in a gap */
};

static uint64_t sequence_key(struct folded_records arrival)
{
    return instr_hash((uint64_t)arrival.series << 32 | arrival.detail);
}

/* Goes through a process's arrivals: to count them, or with `judges` to void some. */
static void visit_arrivals(struct analysis *analysis, uint32_t index, struct census *census,
                           bool judges)
{
    struct process *process = &analysis->processes[index];
    struct folded_cursor cursor = {analysis, index, FOLDED_ARRIVALS, 0};
    struct instr_map ordinals = {0};
    for (size_t i = 0; i <= process->arrivals.count; i++) {
        struct arrival *arrival = i < process->arrivals.count ? &process->arrivals.items[i] : NULL;
        bool is_of_team = arrival && is_team_meeting(arrival->op.kind);
        if (arrival && arrival->op.state == OPERATION_VOID)
            continue;
        for (const struct folded_records *folded;
             !is_of_team && (folded = folded_before(&cursor, arrival ? &arrival->op : NULL));) {
            uint64_t ordinal = *instr_map_slot(&ordinals, sequence_key(*folded)) += folded->count;
            uint64_t *until = instr_map_slot(&census->folded_until, sequence_key(*folded));
            *until = ticks_max(*until, ordinal);
        }
        if (!arrival)
            break;
        uint64_t key =
            is_of_team ? instr_hash(~(uint64_t)index) : sequence_key(folded_arrival(arrival));
        uint64_t ordinal = is_of_team ? arrival->meeting : (*instr_map_slot(&ordinals, key))++;
        uint64_t *members = instr_map_slot(&census->members, key + ordinal);
        *members += !judges;
        struct point start =
            operation_start(arrival->op, analysis->trace->processes[index].first_location);
        uint64_t *until = instr_map_slot(&census->folded_until, key);
        if (!judges && call_at(analysis, start)->is_gap) {
            *until = ticks_max(*until, ordinal + 1);
            --*members;
        }
        if (judges && *members < series_size(analysis->trace, arrival->series) &&
            (is_of_team || ordinal < *until))
            censor(analysis, index, &arrival->op);
    }
    instr_map_free(&ordinals);
}

/* Each key's values are added up, or the largest is kept, by a process that the key decides. */
static void share_counts(const struct exchange *exchange, struct instr_map *map, bool adds)
{
    struct mail mail = mail_new(exchange);
    struct instr_map_entry own;
    for (size_t at = 0; instr_map_next(map, &at, &own);)
        mail_post(&mail, (int)(instr_hash(~own.key) % (uint64_t)exchange->size), own);
    mail_deliver(&mail, false);
    struct instr_map all = {0};
    mail_each (const struct instr_map_entry, entry, &mail) {
        uint64_t *value = instr_map_slot(&all, entry->key);
        *value = adds ? *value + entry->value : ticks_max(*value, entry->value);
    }
    mail_each (const struct instr_map_entry, entry, &mail)
        mail_post(&mail, mail_sender(&mail, entry),
                  (struct instr_map_entry){entry->key, *instr_map_slot(&all, entry->key)});
    instr_map_free(&all);
    mail_deliver(&mail, false);
    mail_each (const struct instr_map_entry, entry, &mail)
        *instr_map_slot(map, entry->key) = entry->value;
    mail_free(&mail);
}

void match_gaps(struct analysis *analysis)
{
    each_held_location (i, analysis)
        analysis->has_gaps |= analysis->locations[i].gaps.count > 0;
    analysis->has_gaps = exchange_any(analysis->share.exchange, analysis->has_gaps);
    if (!analysis->has_gaps)
        return;
    sift_messages(analysis);
    struct census census = {0};
    each_held_process (i, analysis)
        visit_arrivals(analysis, i, &census, false);
    if (is_shared(analysis)) {
        share_counts(analysis->share.exchange, &census.members, true);
        share_counts(analysis->share.exchange, &census.folded_until, false);
    }
    each_held_process (i, analysis)
        visit_arrivals(analysis, i, &census, true);
    instr_map_free(&census.members);
    instr_map_free(&census.folded_until);
}
